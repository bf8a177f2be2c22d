#include "lang/cuda_cpp/compile.hpp"

#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::cuda_cpp {
namespace {

/// A complaint has a line such as `source(3): error: why`, then that line of the code, indented, and a mark under it.
[[noreturn]] void blame(const Source& source, const std::string& file, const Error& error) {
    const std::string start = file + "(";
    const std::vector<std::string_view> lines = split(error.what(), '\n');
    for (size_t index = 0; index < lines.size(); ++index) {
        const size_t mark = lines[index].find("error: ");
        if (mark == std::string_view::npos) {
            continue;
        }
        const std::string reason(lines[index].substr(mark + std::string_view("error: ").size()));
        if (!lines[index].starts_with(start)) {
            bad_input("{}: {}", source.name, lines[index].starts_with("assay(") ? reason : lines[index]);
        }
        const auto line = whole_number(split(lines[index].substr(start.size()), ')').front());
        const size_t column = index + 2 < lines.size() ? lines[index + 2].find('^') : std::string_view::npos;
        const bool lacks_header = reason.starts_with("cannot open source file") || reason.starts_with("could not open");
        source.fail(
            {static_cast<int>(line.value_or(1)), column == std::string_view::npos ? 1 : static_cast<int>(column) - 1},
            reason + (lacks_header ? "; name its folder with --include, if it is device code" : ""));
    }
    throw Error(error);
}

}  // namespace

CompiledCuda compile(const Source& source, const std::string& text, const Settings& settings,
                     const std::vector<std::string>& kernels, const DeviceInfo& device) {
    CudaOptions options{.flags = {"--fmad=true", "--device-as-default-execution-space", "--device-int128",
                                  "--disable-warnings", "--pre-include=math.h", "--pre-include=stdint.h"},
                        .name = "assay"};
    if (settings.fast_math) {
        options.flags.emplace_back("--use_fast_math");
    }
    if (settings.file) {
        options.flags.emplace_back("--generate-line-info");
    }
    for (const std::string& folder : settings.include_paths) {
        options.flags.push_back("-I" + folder);
    }
    try {
        return compile_cuda(text, kernels, device, options);
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::bad_input) {
            throw;
        }
        blame(source, settings.file.value_or("source"), error);
    }
}

}  // namespace assay::cuda_cpp
