#include "model/sass/kernel.hpp"

#include <algorithm>
#include <string_view>
#include <vector>

#include <optional>
#include <utility>
#include "lang/sass/cubin_records.hpp"
#include "model/nvidia/hopper.hpp"
#include "model/sass/banks.hpp"
#include "model/sass/explainer.hpp"
#include "model/sass/linker.hpp"
#include "runtime/launch.hpp"
#include "support/demangle.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::model::sm90 {

using sass::Attribute;

// The section starts with the bytes that the chip reserves.
KernelSignature signature_with_shared(const sass::Cubin::Kernel& kernel) {
    KernelSignature signature = kernel.signature;
    const uint64_t size = kernel.shared == nullptr ? 0 : kernel.shared->size;
    signature.static_shared_bytes = std::min<uint64_t>(size - std::min(size, nvidia::first_shared_address), UINT32_MAX);
    return signature;
}

nvidia::LaunchBounds bounds_of(const sass::Cubin::Kernel& kernel) {
    nvidia::LaunchBounds bounds{.registers =
                                    kernel.register_count.empty() ? 0 : load<uint32_t>(kernel.register_count.data())};
    sass::for_each_record(kernel.info, [&](Attribute attribute, std::string_view value) {
        const auto take = [&]<typename Value>(Attribute wanted, std::optional<Value>& into) {
            into = attribute == wanted && value.size() == sizeof(Value) ? load<Value>(value.data()) : into;
        };
        take(Attribute::reqntid, bounds.required_group);
        take(Attribute::max_threads, bounds.largest_group);
        take(Attribute::cluster_size, bounds.required_cluster);
        take(Attribute::max_cluster_rank, bounds.largest_cluster);
        bounds.needs_cluster |= attribute == Attribute::explicit_cluster;
        if (attribute == Attribute::blocks_are_clusters) {
            unsupported("the grid of kernel {} counts clusters, which the model lacks; run it on a GPU",
                        in_quotes(demangle(kernel.signature.name)));
        }
    });
    return bounds;
}

SassKernel::SassKernel(const sass::Cubin& cubin, const sass::Cubin::Kernel& kernel, const CubinData& data,
                       const Recompile& with_lines)
    : HopperKernel(signature_with_shared(kernel), bounds_of(kernel)),
      cubin_(cubin),
      data_(data),
      with_lines_(with_lines),
      code_(link(cubin, kernel, data)),
      executable_(lowered()) {}

Program SassKernel::lowered() const {
    try {
        return lower(code_);
    } catch (const Error& error) {
        throw placed(error, cubin_, code_, with_lines_);
    }
}

const hazards::Explanation& SassKernel::explanation() const {
    std::call_once(is_explained_,
                   [this] { explanation_ = explain(cubin_, data_, code_, executable_.program(), with_lines_); });
    return explanation_;
}

void SassKernel::launch(const KernelCall& call, const AddressSpace& memory, VariableUse use, Watcher* watcher) const {
    const uint64_t shared_bytes = signature().static_shared_bytes + call.shape.shared_bytes;
    const std::vector<std::byte> bank =
        launch_constants(full_shape(call.shape), shared_bytes, code_.local_bytes, call.arguments);
    LaunchState state{.local_bytes = code_.local_bytes,
                      .arguments = bank,
                      .constants = data_.constant_variables(),
                      .origin_of_address =
                          [&](uint64_t address) {
                              const std::string argument = argument_near(address, signature(), call.arguments);
                              return argument.empty() ? argument : "which is " + argument;
                          },
                      .watcher = watcher};
    try {
        run(executable_, std::move(state), call, memory, use, {data_.global_base(), data_.globals()});
    } catch (const Error& error) {
        throw placed(error, cubin_, code_, with_lines_);
    }
}

}  // namespace assay::model::sm90
