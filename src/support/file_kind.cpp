#include "support/file_kind.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "support/fail.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace assay {
namespace {

using enum FileKind;

constexpr std::string_view code_extensions =
    ".ptx .sass .s .asm .ll .glsl .comp .spvasm .c .cc .cpp .cxx .h .hpp .cu "
    ".cuh .hip .metal .py .sh .lua .rules .suite";
constexpr std::string_view binary_extensions = ".png .jpg .jpeg .gif .webp .pdf .npz .xlsx .xls .parquet .gz .xz .zip";

std::string_view words_for(FileKind kind) {
    switch (kind) {
        case array: return "a NumPy array";
        case drawing: return "an SVG drawing";
        case cases_in_c: return "a table of cases in C";
        case diff_part: return "a part of a diff";
        case receipt: return "a receipt";
        case baseline: return "a baseline";
        case recording: return "a recording";
        case capture: return "a capture's record";
        case code: return "source code";
        case binary: return "binary data";
        default: return "plain text";
    }
}

bool is_among(const std::string& extension, std::string_view list) {
    return std::ranges::count(words(list), extension) != 0;
}

FileKind kind_of(std::string_view start, const std::string& extension) {
    const std::pair<std::string_view, FileKind> starts[] = {
        {"\x93NUMPY", array}, {"<svg", drawing}, {cases_in_c_start, cases_in_c}};
    const std::pair<std::string_view, FileKind> formats[] = {{"\"assay-diff-part\"", diff_part},
                                                             {"\"assay-resource-receipt\"", receipt},
                                                             {"\"assay-baseline\"", baseline},
                                                             {"\"assay-recording\"", recording},
                                                             {"\"assay-capture\"", capture}};
    for (const auto& [mark, kind] : starts) {
        if (start.starts_with(mark)) {
            return kind;
        }
    }
    if (start.find('\0') != std::string_view::npos || extension == ".bin") {
        return binary;
    }
    for (const auto& [mark, kind] : formats) {
        if (start.starts_with('{') && start.find(mark) != std::string_view::npos) {
            return kind;
        }
    }
    if (is_among(extension, code_extensions)) {
        return code;
    }
    return extension == ".svg" ? drawing : report;
}

}  // namespace

void require_place_for(FileKind kind, const std::string& path, bool force) {
    // A diff's part names its format after its examples.
    constexpr size_t telling_bytes = size_t{4} << 20;
    if (kind == own || path == "-") {
        return;
    }
    const std::string extension = lower_case(std::filesystem::path(path).extension().string());
    const bool promises_another = kind == drawing ? !extension.empty() && extension != ".svg"
                                                  : extension == ".svg" || (extension == ".npy" && kind != array) ||
                                                        is_among(extension, binary_extensions);
    if (promises_another) {
        bad_input("{} would hold {}, which is not what its name says; {}", path, words_for(kind),
                  kind == drawing ? "end it in .svg" : "choose another ending");
    }
    const std::string start = force ? "" : start_of_file(path, telling_bytes);
    if (const FileKind found = kind_of(start, extension); !start.empty() && found != kind) {
        bad_input("{} holds {}, and would become {}; choose another name, or pass --force to replace it", path,
                  words_for(found), words_for(kind));
    }
}

}  // namespace assay
