#include <algorithm>
#include <set>

#include "cli/inspect_shaders.hpp"
#include "cli/kernel_arguments.hpp"
#include "cli/terminal.hpp"
#include "isa/spirv/files.hpp"
#include "report/origin.hpp"
#include "report/resource_report.hpp"
#include "resources/kernel_json.hpp"
#include "resources/receipt.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"
#include "support/mapped_file.hpp"
#include "support/text.hpp"

namespace assay::cli {
namespace {

using resources::Kernel;

struct InspectArguments : KernelArguments {
    std::vector<std::string> files;
    std::string sort;
    std::string device;
    bool show_code = false;
    bool parameters = false;
    std::string plot;
    std::string receipt;
    std::string source;
    std::string format;
    std::string output = "-";
    bool force = false;
};

/// Numbers go from the worst to the best.
void sort_by(const std::string& key, std::vector<Kernel>& kernels) {
    if (key == "name") {
        std::ranges::stable_sort(kernels, {}, &Kernel::name);
    } else if (key == "target") {
        std::ranges::stable_sort(kernels, {}, [](const Kernel& kernel) {
            return std::pair(kernel.target.find_last_of("0123456789"), std::string_view(kernel.target));
        });
    } else if (key == "registers") {
        std::ranges::stable_sort(kernels, std::greater(), &Kernel::registers);
    } else if (key == "shared") {
        std::ranges::stable_sort(kernels, std::greater(), &Kernel::static_shared_bytes);
    } else if (key == "stack") {
        std::ranges::stable_sort(kernels, std::greater(), &Kernel::stack_bytes);
    } else if (key == "spills") {
        std::ranges::stable_sort(kernels, std::greater(), &Kernel::spills);
    } else if (key == "occupancy") {
        std::ranges::stable_sort(kernels, {}, [](const Kernel& kernel) { return require_occupancy(kernel).percent; });
    }
}

/// Throws an Error if no kernel has a target that assay knows.
std::vector<std::string> occupancy_warnings(const std::vector<Kernel>& kernels) {
    std::set<std::string> unknown;
    size_t known = 0;
    size_t opting_in = 0;
    for (const Kernel& kernel : kernels) {
        if (const std::optional<resources::Occupancy> occupancy = occupancy_of(kernel)) {
            ++known;
            opting_in += occupancy->needs_opt_in ? 1 : 0;
        } else {
            unknown.insert(printable(kernel.target));
        }
    }
    if (known == 0) {
        require_occupancy(kernels.front());
    }
    std::vector<std::string> warnings;
    if (!unknown.empty()) {
        warnings.push_back(
            fmt::format("there is no occupancy for {}, whose limits assay does not know", fmt::join(unknown, ", ")));
    }
    if (opting_in != 0) {
        warnings.push_back(
            fmt::format("for {} with over 48 KiB of shared memory, the program must raise "
                        "cudaFuncAttributeMaxDynamicSharedMemorySize",
                        counted(opting_in, "kernel")));
    }
    return warnings;
}

int run_on_shaders(const InspectArguments& arguments, OutputFile& file) {
    if (!(arguments.sort + arguments.plot + arguments.receipt).empty() || arguments.threads || arguments.shared ||
        !arguments.targets.empty() || arguments.parameters) {
        unsupported(
            "of a shader, inspect has only what the driver tells; keep to --kernel, -d, --show-code, --format and -o");
    }
    const std::shared_ptr<Device> device = open_vulkan_device(arguments.device);
    const std::vector<ShaderKernel> kernels = inspect_shaders(arguments.files, *device, arguments.kernel);
    const bool as_json = choose_format(arguments.format, arguments.output, {"json"}) == "json";
    file.commit(as_json ? shaders_as_json(kernels, device->info()) : shaders_as_text(kernels, arguments.show_code));
    tell("origin", describe(device->info()));
    return 0;
}

int run(const InspectArguments& arguments) {
    if (!arguments.source.empty() && arguments.receipt.empty()) {
        bad_input("--source is for the hash in a receipt; add --receipt FILE");
    }
    const std::string source_sha256 = arguments.source.empty() ? "" : MappedFile(arguments.source).sha256();
    std::ranges::for_each(arguments.files, [](const std::string& path) { note_input(path); });
    OutputFile file(arguments.output, FileKind::report, arguments.force);
    if (spirv::read_shader(arguments.files.front())) {
        return run_on_shaders(arguments, file);
    }
    if (!arguments.device.empty() || arguments.show_code) {
        bad_input("-d and --show-code are for SPIR-V and GLSL, which a driver must compile; drop them");
    }
    resources::Inspection inspection = arguments.inspect(arguments.files, !arguments.receipt.empty());
    std::vector<Kernel>& kernels = inspection.kernels;
    sort_by(arguments.sort, kernels);
    const auto has_launch = [](const Kernel& kernel) {
        return kernel.launch.threads || kernel.launch.dynamic_shared_bytes;
    };
    const bool with_occupancy = arguments.sort == "occupancy" || std::ranges::any_of(kernels, has_launch);
    const std::vector<std::string> warnings = with_occupancy ? occupancy_warnings(kernels) : std::vector<std::string>();
    warn(warnings);

    std::optional<OutputFile> plot;
    if (!arguments.plot.empty()) {
        plot.emplace(arguments.plot, FileKind::drawing, arguments.force).write(occupancy_as_svg(kernels));
    }
    if (!arguments.receipt.empty()) {
        OutputFile receipt(arguments.receipt, FileKind::receipt, arguments.force);
        resources::write_receipt(receipt, inspection, source_sha256);
    }
    if (plot) {
        plot->commit();
    }
    if (arguments.receipt == "-" && arguments.output == "-") {
        return 0;
    }
    if (choose_format(arguments.format, arguments.output, {"json"}) == "json") {
        const Json head = {
            {"schema_version", json_schema_version}, {"notes", inspection.notes}, {"warnings", warnings}};
        write_json_list(file, head, "kernels", kernels.size(),
                        [&](size_t index) { return json_of(kernels[index], with_occupancy); });
    } else {
        file.commit(kernels_as_table(kernels, {with_occupancy, arguments.parameters, inspection.files.size() > 1}));
    }
    return 0;
}

}  // namespace

Command inspect_command() {
    const auto arguments = std::make_shared<InspectArguments>();
    Command command{
        .name = "inspect",
        .summary = "Show the registers, memory, spills and occupancy of compiled kernels, with no GPU",
        .examples = R"(  assay inspect kernels.cubin
  assay inspect libmine.so --target sm_90 --kernel gemm --sort spills
  assay inspect attention.hsaco --threads 256 --shared 32768 --plot occupancy.svg
  assay inspect kernels.cubin --threads 128 --receipt receipt.json --source kernels.cu)",
        .options = {{"FILE",
                     "FILE",
                     "Cubins, fatbins, AMD code objects or bundles, programs, libraries, captures, PTX, SPIR-V or GLSL",
                     &arguments->files,
                     {},
                     true}},
        .run = [arguments] { return run(*arguments); },
    };
    command.add(arguments->options());
    command.add({{"--sort",
                  "",
                  "The order; numbers go from the worst",
                  &arguments->sort,
                  {"name", "target", "registers", "shared", "stack", "spills", "occupancy"}},
                 {"-d,--device", "DEVICE", "The Vulkan device whose driver compiles a shader", &arguments->device},
                 {"--show-code", "", "Add a shader's machine code", &arguments->show_code},
                 {"--parameters", "", "Add the parameters' layout to the table", &arguments->parameters},
                 {"--plot", "FILE.svg", "Draw occupancy against block size", &arguments->plot},
                 {"--receipt", "FILE", "Write a receipt, for screen", &arguments->receipt},
                 {"--source", "FILE", "The source, whose hash goes in the receipt", &arguments->source},
                 {"--format", "", "How to write the report (default table)", &arguments->format, {"table", "json"}},
                 {"-o,--output", "FILE", "Write the report there", &arguments->output},
                 force_option(arguments->force)});
    return command;
}

}  // namespace assay::cli
