// Takes each barrier, wait and fence in turn out of a captured kernel, and says what the model makes of that:
//     mutate build/assay CAPTURE...
// Each line has an instruction's offset, the outcome and the instruction.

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

/// Nothing for an instruction that orders nothing, or has a result. A test of an mbarrier always passes.
std::optional<sass::Word> without(const sass::Instruction& instruction) {
    constexpr std::string_view removed[] = {"DEPBAR", "MEMBAR", "FENCE", "CGABAR_WAIT"};
    if (instruction.has("PHASECHK")) {
        return word_of(fmt::format("PLOP3.LUT P{}, PT, PT, PT, PT, 0x80, 0x0", instruction.operands[0].number));
    }
    const bool is_removed = std::ranges::count(removed, instruction.operation) != 0 || instruction.has("DEPBAR") ||
                            instruction.has("IVALL") || (instruction.operation == "BAR" && instruction.has("SYNC"));
    return is_removed ? std::optional(sass::nop()) : std::nullopt;
}

class Mutator {
public:
    Mutator(std::string program, std::string capture) : program_(std::move(program)), capture_(std::move(capture)) {}

    void run() const {
        const std::string name = Json::parse(read("capture.json")).at("kernel");
        const sass::Cubin cubin(bytes_);
        const auto kernel =
            std::ranges::find(cubin.kernels(), name, [](const auto& known) { return known.signature.name; });
        if (kernel == cubin.kernels().end() || outcome_with(0, load<sass::Word>(bytes_.data())) != "silent") {
            bad_input("{} does not replay cleanly as it is", capture_);
        }
        const std::string_view code = kernel->code->bytes;
        for (size_t offset = 0; offset < code.size(); offset += sass::Word::bytes) {
            const auto word = load<sass::Word>(&code[offset]);
            const sass::Instruction instruction = sass::decode(word).value();
            if (const std::optional<sass::Word> other = without(instruction)) {
                const auto outcome_of = [&](sass::Word replacement) {
                    replacement = replacement.with(sass::field::guard, word.get(sass::field::guard));
                    return outcome_with(&code[offset] - bytes_.data(),
                                        sass::scheduled(replacement, {.awaited = sass::schedule_of(word).awaited}));
                };
                const bool is_reached = outcome_of(word_of("BPT.TRAP 0x1")) != "silent";
                std::printf("%#zx %s %s\n", offset, is_reached ? outcome_of(*other).c_str() : "unreached",
                            sass::format_instruction(instruction, offset).c_str());
            }
        }
    }

private:
    [[nodiscard]] std::string read(const std::string& name) const {
        return InputFile(capture_ + "/" + name).read_rest(size_t{1} << 30);
    }

    [[nodiscard]] std::string outcome_with(size_t place, sass::Word word) const {
        std::string mutant = bytes_;
        store(&mutant[place], word);
        const std::string path = folder_.path() + "/mutant.cubin";
        std::ofstream(path, std::ios::binary) << mutant;
        const ProcessResult result =
            run_process({program_, "replay", capture_, "--module", path, "--device=model", "--timeout=3"});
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
