#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "lang/chain.hpp"
#include "lang/platform.hpp"
#include "lang/raw_words.hpp"
#include "lang/snippet_kernel.hpp"
#include "lang/sweep_kernel.hpp"

namespace assay {

/// Code for people to read, and what to tell them of it.
struct CodeListing {
    std::string text;
    std::string note;
};

/// All that the jobs know of a language. A new one is a folder, and a line in lang/table.
class Language {
public:
    struct Traits {
        Isa id = Isa::ptx;
        std::string_view title;           ///< As in a sentence.
        bool is_compiled = false;         ///< By a GPU's driver, which has optimisation levels.
        bool has_unmarked_words = false;  ///< Its words in hex are not recognised, so it must be named.
        uint32_t usual_shared_bytes = 0;
        bool has_compiler_flags = false;  ///< It takes CompilerFlags, and its text may be a whole file.
    };

    Language(const Platform& own_platform, Traits own_traits) : platform(own_platform), traits(own_traits) {}
    virtual ~Language() = default;

    const Platform& platform;
    const Traits traits;

    // ---- Reading

    [[nodiscard]] virtual bool recognises(std::string_view text) const = 0;

    /// Whether the text is its own, given that the other side of a comparison was named as such.
    [[nodiscard]] virtual bool may_be(std::string_view /*text*/) const { return traits.has_unmarked_words; }

    /// Its bytes, if they are a whole module of its own, as text.
    [[nodiscard]] virtual std::optional<std::string> text_of_module(std::string_view /*bytes*/) const {
        return std::nullopt;
    }

    /// A file of bare machine code, as text. `name` is for messages.
    [[nodiscard]] virtual std::string read_binary(const std::string& path, const std::string& name) const = 0;

    /// Whether a line that starts with '#' is code, and no comment.
    [[nodiscard]] virtual bool is_directive(std::string_view /*line*/) const { return false; }

    /// Finds the operands. Throws an Error that points into the text.
    [[nodiscard]] virtual std::shared_ptr<const SnippetCode> parse(Source source,
                                                                   const SnippetOptions& options) const = 0;

    /// Whether a group's results may depend on which group of the launch it is.
    [[nodiscard]] virtual bool reads_group_number(const Snippet& /*snippet*/) const { return false; }

    // ---- Running

    /// A kernel that runs a row a thread. The device is one of its platform's.
    [[nodiscard]] virtual WrappedModule wrap_for_rows(const Snippet& snippet, Device& device,
                                                      const ProbeOptions& options) const = 0;

    /// Runs rows, padded to whole groups, through that kernel. `scratch` may be null.
    virtual void run_rows(const Probe& probe, const SnippetKernel& kernel, const Rows& inputs, Rows& outputs,
                          Scratch* scratch) const = 0;

    // Each is null where the language has no such thing.
    [[nodiscard]] virtual const SweepKernels* sweep_kernels() const { return nullptr; }
    [[nodiscard]] virtual const RawWords* raw_words() const { return nullptr; }
    [[nodiscard]] virtual std::unique_ptr<Chain> make_chain(const std::shared_ptr<Device>& /*device*/,
                                                            const Snippet& /*snippet*/,
                                                            const TimingOptions& /*options*/) const {
        return nullptr;
    }

    // ---- Showing

    /// The wrapper's text, if it has any. It need not compile.
    [[nodiscard]] virtual std::string wrapper_text(const Snippet& /*snippet*/, const DeviceInfo& /*device*/,
                                                   const ProbeOptions& /*options*/) const {
        return {};
    }

    /// Of a module that wraps a snippet, and the machine code that a device made of it.
    [[nodiscard]] virtual CodeListing list(const Module& module, const std::string& machine_code,
                                           const DeviceInfo& device, const ProbeOptions& options) const = 0;
};

/// Those of this build, in the order in which they are recognised. The last takes any text.
std::span<const std::unique_ptr<Language>> all_languages();

/// Throws an Error for one that this build leaves out.
const Language& language_of(Isa id);

inline const Language& language_of(const Snippet& snippet) {
    return language_of(snippet.isa());
}

/// The names that `parse_isa` takes.
std::span<const std::string_view> language_names();

}  // namespace assay
