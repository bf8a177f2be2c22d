#include "assay/probe.hpp"

#include <algorithm>

#include "isa/amdgpu/rows_kernel.hpp"
#include "isa/amdgpu/target.hpp"
#include "isa/ptx/writer.hpp"
#include "isa/sass/splice.hpp"
#include "isa/spirv/snippet.hpp"
#include "isa/spirv/undefined.hpp"
#include "number/columns.hpp"
#include "probe/amd_rows.hpp"
#include "probe/shader_rows.hpp"
#include "runtime/launch.hpp"
#include "support/bits.hpp"
#include "support/fail.hpp"
#include "support/loading_limit.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"

namespace assay {

namespace {

WrappedModule wrap(const Snippet& snippet, Device& device, const ProbeOptions& options) {
    if (spirv::is_for_vulkan(snippet.isa()) != is_vulkan(device.info())) {
        unsupported("{} does not run {}, which is in {}; GLSL and SPIR-V go with -d vulkan, and only they",
                    device.info().id, snippet.code().source.name, name(snippet.isa()));
    }
    if (spirv::is_for_vulkan(snippet.isa())) {
        return spirv::wrap_for_rows(snippet, options.group_size, options.shader);
    }
    if (snippet.isa() == Isa::amdgpu) {
        return amdgpu::wrap_for_rows(snippet, device.info(), options.amd);
    }
    if (amdgpu::is_amd(device.info().target)) {
        unsupported("{} runs AMD's code, and {} is NVIDIA's; choose -d cuda or -d model", device.info().id,
                    snippet.code().source.name);
    }
    return snippet.isa() == Isa::sass ? sass::wrap_for_rows(snippet, device, options.group_size)
                                      : ptx::wrap_for_rows(snippet, device.info());
}

}  // namespace

Probe::Probe(std::shared_ptr<Device> device, Snippet snippet, ProbeOptions options)
    : device_(std::move(device)), snippet_(std::move(snippet)), options_(std::move(options)) {
    validate_shape({}, {options_.group_size});
    const LoadingLimit limit(options_.timeout);
    auto kernel = std::make_shared<SnippetKernel>(device_, wrap(snippet_, *device_, options_), options_);
    kernel->compile();
    kernel_ = std::move(kernel);
}

Rows Probe::make_inputs(size_t count) const {
    return {snippet_.inputs(), count, options_.group_size};
}

Rows Probe::make_outputs(size_t count) const {
    return {snippet_.outputs(), count, options_.group_size};
}

Rows Probe::run(const Rows& inputs) const {
    Rows outputs = make_outputs(0);
    run(inputs, outputs);
    return outputs;
}

void Probe::run(const Rows& inputs, Rows& outputs) const {
    if (snippet_.isa() != Isa::sass || snippet_.code().is_per_thread) {
        return run_with(inputs, outputs, nullptr);
    }
    Scratch scratch{};
    run_with(inputs, outputs, &scratch);
}

void Probe::run(const Rows& inputs, Rows& outputs, Scratch& scratch) const {
    run_with(inputs, outputs, &scratch);
}

void Probe::run_with(const Rows& inputs, Rows& outputs, Scratch* scratch) const {
    if (!same_widths(inputs.columns(), snippet_.inputs())) {
        bad_input("the rows' columns ({}) are not as wide as the snippet's inputs ({}); start from make_inputs",
                  column_names(inputs.columns()), column_names(snippet_.inputs()));
    }
    const uint64_t padded = round_up(inputs.size(), options_.group_size);
    if (padded > INT32_MAX) {
        bad_input("{} are over the limit of 2^31 for one launch; run them in parts", counted(inputs.size(), "row"));
    }
    if (inputs.padded_size() != padded) {
        Rows repadded = make_inputs(inputs.size());
        for (size_t column = 0; column < inputs.columns().size(); ++column) {
            std::ranges::copy(inputs.bytes(column), repadded.bytes(column).begin());
        }
        return run_with(repadded, outputs, scratch);
    }
    outputs.reset(inputs.size());
    if (outputs.padded_size() != padded || outputs.columns() != snippet_.outputs()) {
        outputs = make_outputs(inputs.size());
    }
    if (padded == 0) {
        return;
    }
    if (snippet_.isa() == Isa::amdgpu) {
        return run_amd_rows(*this, *kernel_, inputs, outputs);
    }
    if (spirv::is_for_vulkan(snippet_.isa())) {
        return run_shader_rows(*this, *kernel_, inputs, outputs);
    }
    Launch launch = kernel_->launch(padded / options_.group_size, options_.group_size);
    for (size_t index = 0; snippet_.isa() == Isa::sass && index < std::tuple_size_v<Scratch>; ++index) {
        launch.add_buffer(scratch == nullptr ? Buffer{.streamed = true}
                                             : Buffer{std::as_writable_bytes(std::span((*scratch)[index]))});
    }
    launch.add_buffer({const_cast<Rows&>(inputs).storage(), Buffer::Use::input, true});
    launch.add_buffer({outputs.storage(), Buffer::Use::output, true});
    kernel_->run(launch);
}

Receipt Probe::receipt() const {
    Receipt receipt{.device = device_->info(),
                    .opt_level = options_.opt_level,
                    .group_size = options_.group_size,
                    .snippet_sha256 = sha256_hex(snippet_.text()),
                    .module_sha256 = module().sha256(),
                    .shared_bytes = options_.shared_bytes};
    if (snippet_.isa() == Isa::amdgpu) {
        receipt.amd = options_.amd;
    }
    kernel_->add_notes(receipt);
    if (spirv::is_for_vulkan(snippet_.isa())) {
        receipt.shader = options_.shader;
        std::ranges::move(spirv::undefined_results(spirv::words_of(module().code())),
                          std::back_inserter(receipt.warnings));
    }
    return receipt;
}

const Module& Probe::module() const {
    return kernel_->module();
}

const std::string& Probe::machine_code() const {
    return kernel_->machine_code();
}

}  // namespace assay
