// Takes each barrier, wait and fence in turn out of a captured kernel, and says what the model makes of that:
//     mutate build/assay CAPTURE...
// Each line has an offset, the outcome and what was taken out. One fence of the source is often several instructions.

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <optional>

#include "io/json_reader.hpp"
#include "lang/sass/assembler.hpp"
#include "lang/sass/cubin.hpp"
#include "lang/sass/encoding.hpp"
#include "lang/sass/instruction.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace {

using namespace assay;

sass::Word word_of(const std::string& text) {
    return sass::assemble({"mutant", text}).words.front();
}

bool is_part_of_fence(const sass::Instruction& instruction) {
    return instruction.operation == "MEMBAR" || instruction.operation == "FENCE" || instruction.has("IVALL") ||
           (instruction.operation == "TMACCTL" && instruction.has("IV")) ||
           (instruction.operation == "DEPBAR" && !instruction.has("LE"));
}

/// Nothing for an instruction that orders nothing, or has a result. A test of an mbarrier always passes.
std::optional<sass::Word> without(const sass::Instruction& instruction) {
    if (instruction.has("PHASECHK")) {
        return word_of(fmt::format("PLOP3.LUT P{}, PT, PT, PT, PT, 0x80, 0x0", instruction.operands[0].number));
    }
    const bool is_removed = is_part_of_fence(instruction) || instruction.operation == "DEPBAR" ||
                            instruction.operation == "CGABAR_WAIT" || instruction.has("DEPBAR") ||
                            (instruction.operation == "BAR" && instruction.has("SYNC"));
    return is_removed ? std::optional(sass::nop()) : std::nullopt;
}

/// The offsets of the instructions that each mutant lacks.
std::vector<std::vector<size_t>> mutants_of(std::string_view code) {
    std::vector<std::vector<size_t>> mutants;
    bool is_in_fence = false;
    for (size_t offset = 0; offset < code.size(); offset += sass::Word::bytes) {
        const sass::Instruction instruction = sass::decode(load<sass::Word>(&code[offset])).value();
        if (is_in_fence && is_part_of_fence(instruction)) {
            mutants.back().push_back(offset);
        } else if (without(instruction)) {
            mutants.push_back({offset});
        }
        is_in_fence = is_part_of_fence(instruction) || (is_in_fence && instruction.operation.ends_with("ERRBAR"));
    }
    return mutants;
}

class Mutator {
public:
    Mutator(std::string program, std::string capture) : program_(std::move(program)), capture_(std::move(capture)) {}

    void run() const {
        const std::string name = Json::parse(read("capture.json")).at("kernel");
        const sass::Cubin cubin(bytes_);
        const auto kernel =
            std::ranges::find(cubin.kernels(), name, [](const auto& known) { return known.signature.name; });
        if (kernel == cubin.kernels().end() || outcome_of(bytes_) != "silent") {
            bad_input("{} does not replay cleanly as it is", capture_);
        }
        const std::string_view code = kernel->code->bytes;
        for (const std::vector<size_t>& offsets : mutants_of(code)) {
            std::string mutant = bytes_;
            std::string trapping = bytes_;
            std::vector<std::string> texts;
            for (const size_t offset : offsets) {
                const auto word = load<sass::Word>(&code[offset]);
                const sass::Instruction instruction = sass::decode(word).value();
                const auto put = [&](std::string& cubin_bytes, sass::Word other) {
                    other = other.with(sass::field::guard, word.get(sass::field::guard));
                    store(&cubin_bytes[&code[offset] - bytes_.data()],
                          sass::scheduled(other, {.awaited = sass::schedule_of(word).awaited}));
                };
                put(mutant, without(instruction).value());
                put(trapping, word_of("BPT.TRAP 0x1"));
                texts.push_back(sass::format_instruction(instruction, offset));
            }
            fmt::print("{:#x} {} {}\n", offsets.front(),
                       outcome_of(trapping) == "silent" ? "unreached" : outcome_of(mutant), fmt::join(texts, "; "));
            std::fflush(stdout);
        }
    }

private:
    [[nodiscard]] std::string read(const std::string& name) const {
        return InputFile(capture_ + "/" + name).read_rest(size_t{1} << 30);
    }

    [[nodiscard]] std::string outcome_of(const std::string& mutant) const {
        const std::string path = folder_.path() + "/mutant.cubin";
        std::ofstream(path, std::ios::binary) << mutant;
        const ProcessResult result = run_process(
            {program_, "replay", capture_, "--module", path, "--device=model", "--iterations=1", "--timeout=20"});
        if (result.output.find("hazard: ") != std::string::npos) {
            return "hazard";
        }
        if (result.output.find("matches the program") != std::string::npos) {
            return "silent";
        }
        return result.status == static_cast<int>(ErrorKind::fault) ? "fault" : "MISSED";
    }

    std::string program_;
    std::string capture_;
    std::string bytes_ = read("module.cubin");
    ScratchFolder folder_;
};

}  // namespace

int main(int argc, char** argv) try {
    if (argc < 3) {
        bad_input("usage: mutate PROGRAM CAPTURE...");
    }
    for (int index = 2; index < argc; ++index) {
        std::printf("%s\n", argv[index]);
        Mutator(argv[1], argv[index]).run();
    }
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "mutate: %s\n", error.what());
    return 2;
}
