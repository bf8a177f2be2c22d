// A libFuzzer target for Hopper's machine code on the model. An ELF file goes to the loader, and text that starts with
// an instruction to the assembler. Any other bytes are words, which must come back from their own listing.

#include <cstdlib>
#include <cstring>
#include <string>

#include "assay/error.hpp"
#include "lang/sass/assembler.hpp"
#include "lang/sass/cubin.hpp"
#include "lang/sass/cubin_writer.hpp"
#include "lang/sass/instruction.hpp"
#include "model/sass/module.hpp"
#include "runtime/launch.hpp"

namespace {

using namespace assay;

void load_kernels(const std::string& bytes) {
    const auto module = model::sm90::load_cubin(bytes, std::make_shared<model::AddressSpace>(), {});
    for (const Compilation::KernelNotes& notes : module->compilation().kernels) {
        static_cast<void>(module->find_kernel(notes.kernel));
    }
}

void print_and_assemble(sass::Word word) {
    const std::optional<sass::Instruction> instruction = sass::decode(word);
    if (!instruction) {
        return;
    }
    const std::string text = sass::format_instruction(*instruction, 0);
    const sass::Word again = sass::assemble({"listing", text}).words.at(0);
    if (sass::format_instruction(sass::decode(again).value(), 0) != text) {
        std::abort();
    }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    const std::string bytes(data, data + size);
    try {
        if (is_elf(bytes)) {
            load_kernels(bytes);
        } else if (sass::is_assembly(bytes)) {
            load_kernels(sass::bare_cubin("text", sass::assemble({"text", bytes}).words, sass::zero_register, 1));
        } else if (size >= sass::Word::bytes) {
            std::vector<sass::Word> words(size / sass::Word::bytes);
            std::memcpy(words.data(), data, words.size() * sass::Word::bytes);
            print_and_assemble(words.front());
            load_kernels(sass::bare_cubin("words", words, sass::zero_register, 1));
        }
    } catch (const Error&) {
        return 0;
    }
    return 0;
}
