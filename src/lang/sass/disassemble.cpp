#include "lang/sass/disassemble.hpp"

#include <utility>
#include <vector>

#include <functional>
#include "lang/sass/cubin.hpp"
#include "lang/sass/instruction.hpp"
#include "lang/sass/word_text.hpp"
#include "lang/toolkit.hpp"
#include "support/fail.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace assay::sass {
namespace {

/// Those of the kernels, and of the functions that they call.
std::vector<ElfFile::Section> code_sections(const Cubin& file) {
    std::vector<ElfFile::Section> sections = file.elf().sections();
    std::erase_if(sections, std::not_fn(Cubin::is_code));
    return sections;
}

}  // namespace

std::optional<std::string> list_instructions(const std::string& cubin) {
    const Cubin file(cubin);
    if (file.architecture() != hopper_architecture) {
        return std::nullopt;
    }
    std::string text;
    for (const ElfFile::Section& code : code_sections(file)) {
        text += fmt::format("{}:\n", printable(std::string(code.name.substr(Cubin::code_prefix.size()))));
        size_t offset = 0;
        for (const Word word : words_of_bytes(code.bytes, code.name)) {
            const std::optional<Instruction> instruction = decode(word);
            if (!instruction) {
                return std::nullopt;
            }
            text += fmt::format("/*{:04x}*/  {:<56} /* {:#018x} */ /* {:#018x} */\n", offset,
                                format_instruction(*instruction, offset) + " ;", word.low(), word.high());
            offset += Word::bytes;
        }
    }
    return text;
}

std::optional<std::string> disassemble(const std::string& cubin) {
    const std::optional<std::string> program = cuda::find_tool("nvdisasm");
    if (!program) {
        return std::nullopt;
    }
    const ProcessResult result =
        run_process({*program, "--print-code", "--print-instruction-encoding", "/dev/stdin"}, cubin);
    if (result.status != 0) {
        unsupported("{} cannot read the code: {}", *program, trim(result.output));
    }
    return result.output;
}

std::string list_words(const std::string& cubin) {
    const Cubin file(cubin);
    std::string text;
    for (const ElfFile::Section& code : code_sections(file)) {
        size_t offset = 0;
        for (const Word word : words_of_bytes(code.bytes, code.name)) {
            text += fmt::format("/*{:04x}*/ {}\n", std::exchange(offset, offset + Word::bytes), format_word(word));
        }
    }
    return text;
}

}  // namespace assay::sass
