#include "lang/sass/language.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "lang/sass/assembler.hpp"
#include "lang/sass/chain.hpp"
#include "lang/sass/disassemble.hpp"
#include "lang/sass/splice.hpp"
#include "lang/sass/word_text.hpp"
#include "lang/snippet_text.hpp"
#include "runtime/launch.hpp"
#include "support/fail.hpp"

namespace assay::sass {
namespace {

class SassWords final : public RawWords {
public:
    SassWords() : RawWords(Word::bits, sass::most_registers) {}

    [[nodiscard]] size_t count_words(const Snippet& snippet) const override { return parsed(snippet).words.size(); }
    [[nodiscard]] std::string register_name(size_t number) const override { return fmt::format("R{}", number); }

    [[nodiscard]] std::pair<std::string, std::string> with_field(const Snippet& snippet, WordField bits,
                                                                 uint64_t value) const override {
        std::vector<Word> words = parsed(snippet).words;
        words[bits.word] = words[bits.word].with({bits.first, bits.count}, value);
        return {format_words(words), format_word(words[bits.word])};
    }

    [[nodiscard]] std::vector<uint32_t> first_values(const Rows& inputs, const Column& output) const override {
        std::vector<uint32_t> values(inputs.size());
        for (size_t column = 0; column < inputs.columns().size(); ++column) {
            const std::vector<Register> taken = registers_of(inputs.columns()[column]);
            const size_t half = std::ranges::find(taken, registers_of(output).front()) - taken.begin();
            for (size_t row = 0; half < taken.size() && row < inputs.size(); ++row) {
                values[row] = bit_field(inputs.get(row, column), 32 * half, 32);
            }
        }
        return values;
    }
};

class Sass final : public Language {
public:
    explicit Sass(const Platform& own) : Language(own, {.id = Isa::sass, .title = "SASS", .usual_shared_bytes = 256}) {}

    [[nodiscard]] bool recognises(std::string_view text) const override { return has_words(text) || is_assembly(text); }

    [[nodiscard]] std::string read_binary(const std::string& path, const std::string& name) const override {
        return format_words(words_of_bytes(read_bare_instructions(path, name), name));
    }

    [[nodiscard]] std::shared_ptr<const SnippetCode> parse(Source source,
                                                           const SnippetOptions& options) const override {
        return std::make_shared<const ParsedSnippet>(parse_snippet(std::move(source), options));
    }

    [[nodiscard]] WrappedModule wrap_for_rows(const Snippet& snippet, Device& device,
                                              const ProbeOptions& options) const override {
        return sass::wrap_for_rows(snippet, device, options.group_size);
    }

    void run_rows(const Probe& probe, const SnippetKernel& kernel, const Rows& inputs, Rows& outputs,
                  Scratch* scratch) const override {
        std::optional<Scratch> zeros;
        if (scratch == nullptr && !probe.snippet().code().is_per_thread) {
            scratch = &zeros.emplace();
        }
        std::array<Buffer, std::tuple_size_v<Scratch>> buffers;
        for (size_t index = 0; index < buffers.size(); ++index) {
            buffers[index] = scratch == nullptr ? Buffer{.streamed = true}
                                                : Buffer{std::as_writable_bytes(std::span((*scratch)[index]))};
        }
        kernel.run_rows(probe.options().group_size, inputs, outputs, buffers);
    }

    [[nodiscard]] const RawWords* raw_words() const override { return &words_; }

    [[nodiscard]] std::unique_ptr<Chain> make_chain(const std::shared_ptr<Device>& device, const Snippet& snippet,
                                                    const TimingOptions& options) const override {
        return sass::make_chain(device, snippet, options);
    }

    [[nodiscard]] CodeListing list(const Module& /*module*/, const std::string& machine_code,
                                   const DeviceInfo& /*device*/, const ProbeOptions& /*options*/) const override {
        return list_cubin(machine_code);
    }

private:
    SassWords words_;
};

}  // namespace

CodeListing list_cubin(const std::string& cubin) {
    if (!is_elf(cubin)) {
        return {"", "this device runs the PTX itself, so there is no machine code"};
    }
    if (std::optional<std::string> listing = list_instructions(cubin)) {
        return {std::move(*listing)};
    }
    std::string why_bare = "to see mnemonics, put nvdisasm on PATH (conda-forge has it as cuda-nvdisasm)";
    try {
        if (std::optional<std::string> listing = disassemble(cubin)) {
            return {std::move(*listing)};
        }
    } catch (const Error& error) {
        why_bare = error.what();
    }
    return {list_words(cubin), why_bare};
}

std::unique_ptr<Language> make_language(const Platform& platform) {
    return std::make_unique<Sass>(platform);
}

}  // namespace assay::sass
