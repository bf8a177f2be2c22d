#include "replay/program.hpp"

#include <algorithm>

#include "isa/signatures.hpp"
#include "isa/spirv/files.hpp"
#include "runtime/launch.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"
#include "support/text_reader.hpp"

namespace assay::replay {
namespace {

constexpr size_t largest_module_bytes = size_t{256} << 20;
constexpr uint32_t preparing_threads = 128;

void fit_arguments(StagedLaunch& launch, size_t bytes) {
    launch.arguments.resize(bytes);
    std::erase_if(launch.pointer_offsets, [&](uint32_t offset) { return offset + sizeof(DeviceAddress) > bytes; });
}

/// PTX that an editor on Windows saved starts with a byte-order mark.
std::string read_module(const std::string& path) {
    if (std::optional<std::string> shader = spirv::read_shader(path)) {
        return std::move(*shader);
    }
    std::string code = InputFile(path).read_rest(largest_module_bytes);
    const bool has_mark =
        code.starts_with("\xef\xbb\xbf") || code.starts_with("\xff\xfe") || code.starts_with("\xfe\xff");
    return has_mark ? read_text_file(path, largest_module_bytes) : code;
}

}  // namespace

template <typename Body>
auto Program::blaming_the_module(const Body& body) const {
    try {
        return body();
    } catch (const Error& error) {
        if (error.kind() == ErrorKind::interrupted) {
            throw;
        }
        // A fault of the model's has its line in its words already.
        const bool needs_line =
            error.module_line() != 0 && has_lines_ && !std::string_view(error.what()).starts_with("kernel ");
        throw Error(error.kind(),
                    fmt::format("{}{}: {}", path_, needs_line ? fmt::format(", line {}", error.module_line()) : "",
                                error.what()));
    }
}

Program::Program(const Fixture& fixture, Stage& stage, size_t index, const std::string& path, const std::string& kernel,
                 Seconds timeout)
    : fixture_(fixture),
      stage_(stage),
      path_(path),
      timeout_(timeout),
      launch_{index, {}, fixture.shape, fixture.grouping} {
    const Module module(read_module(path));
    sha256_ = module.sha256();
    has_lines_ = !module.is_machine_code();
    blaming_the_module([&] {
        if (!stage.has_real_addresses() && module.code().find("d4r_") != std::string::npos) {
            unsupported("its d4r_ variables cannot be read over the pipe; copy the folder, and replay it there");
        }
        const Compilation compilation = stage.load(module);
        take_notes(compilation.notes);
        if (path != fixture.cubin) {
            own_variables_ = replay::own_variables(fixture, module.code());
        }
        choose_kernel(read_signatures(compilation.machine_code.empty() ? module.code() : compilation.machine_code),
                      kernel);
    });
}

void Program::take_notes(const std::vector<Compilation::Note>& notes) {
    size_t warned = 0;
    for (const Compilation::Note& note : notes) {
        verification_ = std::min(verification_.value_or(note.verification), note.verification);
        if (!note.warning.empty() && warned++ == 0) {
            warnings_.push_back(
                fmt::format("{}{}: {}", path_, has_lines_ ? fmt::format(", line {}", note.line) : "", note.warning));
        }
    }
    if (warned > 1) {
        warnings_.back() += fmt::format(" (and {} more)", with_commas(warned - 1));
    }
}

void Program::choose_kernel(const std::vector<KernelSignature>& kernels, const std::string& wanted) {
    const std::string& name = wanted.empty() ? fixture_.kernel : wanted;
    auto found = std::ranges::find(kernels, name, &KernelSignature::name);
    // A rewrite seldom keeps a template's mangled name.
    if (found == kernels.end() && wanted.empty() && fixture_.is_capture && kernels.size() == 1) {
        found = kernels.begin();
    }
    if (found == kernels.end()) {
        bad_input("it has no kernel named {}; choose one of its {} with --kernel", in_quotes(name),
                  counted(kernels.size(), "kernel"));
    }
    require_arguments(*found);
    launch_.kernel = found->name;
    argument_bytes_ = found->argument_bytes();
    if (const auto first = std::ranges::find(kernels, found->name + "_prep", &KernelSignature::name);
        first != kernels.end()) {
        require_arguments(*first);
        preparation_ = *first;
    }
}

/// A plain fixture's block may be padded.
void Program::require_arguments(const KernelSignature& kernel) const {
    const size_t given = fixture_.arguments.size();
    if (fixture_.is_capture ? kernel.argument_bytes() != given : kernel.argument_bytes() > given) {
        bad_input("kernel {} takes {} of arguments, and {} has {}", in_quotes(kernel.name),
                  counted(kernel.argument_bytes(), "byte"), fixture_.is_capture ? "the capture" : "args.bin", given);
    }
}

/// A u32 variable of the module, or 0.
uint32_t Program::setting(const std::string& name) const {
    const std::optional<DeviceSpan> place = stage_.find_variable(launch_.module, name);
    if (!place || place->bytes != sizeof(uint32_t)) {
        return 0;
    }
    stage_.read(stage_.buffer().first(sizeof(uint32_t)), place->address);
    return load<uint32_t>(stage_.buffer().data());
}

void Program::point_at(const StagedMemory& memory) {
    memory.point(launch_);
    if (preparation_) {
        const uint32_t blocks = setting("d4r_prep_blocks");
        if (blocks == 0) {
            bad_input("{} has {}, and so needs a u32 variable d4r_prep_blocks above 0", path_,
                      in_quotes(preparation_->name));
        }
        preparing_launch_ = {launch_.module,    preparation_->name,     {{blocks}, {preparing_threads}}, {},
                             launch_.arguments, launch_.pointer_offsets};
        fit_arguments(*preparing_launch_, preparation_->argument_bytes());
    }
    fit_arguments(launch_, argument_bytes_);
    if (const uint32_t depth = setting("d4r_block_z")) {
        launch_.shape.group.z = depth;
    }
    if (const uint32_t groups = setting("d4r_grid_x")) {
        launch_.shape.grid = {groups};
    }
    blaming_the_module([&] { validate_shape(launch_.shape.grid, launch_.shape.group); });
}

void Program::prepare() const {
    if (preparing_launch_) {
        run(*preparing_launch_, 1);
    }
}

Seconds Program::run(const StagedLaunch& launch, unsigned count) const {
    return blaming_the_module([&] { return stage_.run(launch, count, timeout_); });
}

}  // namespace assay::replay
