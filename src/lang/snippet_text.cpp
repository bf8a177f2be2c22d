#include "lang/snippet_text.hpp"

#include <filesystem>

#include "lang/language.hpp"
#include "lang/modules.hpp"
#include "runtime/launch.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"
#include "support/text.hpp"
#include "support/text_reader.hpp"

namespace assay {

bool SnippetSource::is_file() const {
    // "@p add.u32 d, a, b" is a guarded instruction, unless there is a file of that name.
    std::error_code ignored;
    return is_binary || is_standard_input() ||
           (code.starts_with('@') &&
            (code.find_first_of(",;\n") == std::string::npos || std::filesystem::exists(code.substr(1), ignored)));
}

SnippetText SnippetSource::read(const std::string& name) const {
    if (!is_file()) {
        return {code, name, isa.value_or(infer_isa(plain_punctuation(code)))};
    }
    const std::string path = code.substr(code.starts_with('@') ? 1 : 0);
    const std::string& shown = is_standard_input() ? name : path;
    if (const std::optional<std::string> module = read_drivers_module(path)) {
        return {*module, shown, isa.value_or(infer_isa(*module))};
    }
    if (is_binary) {
        const Isa language = isa.value_or(Isa::sass);
        return {language_of(language).read_binary(path, shown), shown, language};
    }
    const std::string text = read_text_file(path, Snippet::largest_bytes);
    return {text, shown, isa.value_or(infer_isa(plain_punctuation(text)))};
}

std::string read_bare_instructions(const std::string& path, const std::string& name) {
    constexpr size_t largest_bytes = size_t{256} << 10;
    std::string bytes = InputFile(path).read_rest(largest_bytes);
    if (is_elf(bytes)) {
        bad_input(
            "{} is a whole module, and -b takes bare instructions; paste those from 'nvdisasm -hex' or llvm-objdump",
            name);
    }
    return bytes;
}

}  // namespace assay
