#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lang/language.hpp"
#include "lang/snippet_text.hpp"

namespace assay {

using NameList = std::optional<std::vector<std::string>>;

/// Gives the device that a name means for a platform's code. A caller may keep its devices open.
using DeviceOpener = std::function<std::shared_ptr<Device>(const Platform& platform, const std::string& name)>;

/// Opens one afresh.
std::shared_ptr<Device> open_new_device(const Platform& platform, const std::string& name);

/// Which snippet to read, and where and how it runs. What is left out has the language's usual value.
struct SnippetRequest {
    SnippetSource source;
    NameList inputs;
    NameList outputs;
    std::string device;
    int opt_level = Module::highest_opt_level;
    std::optional<uint32_t> group_size;
    std::optional<uint32_t> shared_bytes;
    Seconds timeout = default_timeout;
    PlatformSettings settings;
    std::optional<std::string> vary;

    /// If set, it makes each probe, and can show the code meanwhile.
    std::function<Probe(const std::shared_ptr<Device>&, const Snippet&, const ProbeOptions&)> probe_maker;

    [[nodiscard]] SnippetOptions snippet_options(const SnippetText& text) const {
        return {inputs, outputs, text.name, text.isa};
    }

    /// Throws an Error for raw words whose registers are not named. `suffix` ends the names of the options for those.
    [[nodiscard]] Snippet parse(const SnippetText& text, std::string_view suffix = {}) const;
    [[nodiscard]] Snippet read() const { return parse(read_text("snippet")); }
    [[nodiscard]] SnippetText read_text(const std::string& name) const { return source.read_for(device, name); }

    /// Throws an Error for a setting of another platform's.
    [[nodiscard]] ProbeOptions probe_options(const Language& language) const;

    [[nodiscard]] Probe make_probe(const std::shared_ptr<Device>& opened, const Snippet& snippet) const;
    [[nodiscard]] Probe make_probe(const Snippet& snippet, const DeviceOpener& open = open_new_device) const;

    /// Whether it reads no file and shows nothing, so that its probe may be kept for the next time.
    [[nodiscard]] bool is_self_contained() const;

    /// For callers that give one result.
    void refuse_variants() const;
};

}  // namespace assay
