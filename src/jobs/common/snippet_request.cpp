#include "jobs/common/snippet_request.hpp"

#include <algorithm>

#include "backend/devices.hpp"
#include "support/fail.hpp"
#include "support/loading_limit.hpp"
#include "support/text.hpp"

namespace assay {

std::shared_ptr<Device> open_new_device(const Platform& platform, const std::string& name) {
    return open_device_for(platform, name);
}

Snippet SnippetRequest::parse(const SnippetText& text, std::string_view suffix) const {
    if (const RawWords* words = language_of(text.isa).raw_words(); words != nullptr && (!inputs || !outputs)) {
        bad_input(
            "raw words do not say what they read and write; name the registers of {0}, as in --in{1} {2}:f32 --out{1} "
            "{3}:f32",
            text.name, suffix, words->register_name(0), words->register_name(1));
    }
    const LoadingLimit limit(timeout);
    return Snippet(text.text, snippet_options(text));
}

ProbeOptions SnippetRequest::probe_options(const Language& language) const {
    for (const Platform* other : all_platforms()) {
        const std::string flags = other->flags_for(settings);
        if (other != &language.platform && !flags.empty()) {
            bad_input("{} is for {}, and the snippet is {}; drop it, or name the language with --isa", trim(flags),
                      other->names.code, language.traits.title);
        }
    }
    source.flags.require_taken_by(language.traits.id);
    ProbeOptions options{
        .opt_level = opt_level, .timeout = timeout, .shared_bytes = language.traits.usual_shared_bytes};
    options.group_size = group_size.value_or(options.group_size);
    for (const PlatformOption& option : language.platform.options()) {
        if (const auto given = settings.find(option.name); given != settings.end()) {
            language.platform.apply(options, {option.name, given->second, PlatformSetting::Origin::flag});
        }
    }
    if (shared_bytes) {
        language.platform.set_shared_bytes(options, *shared_bytes);
    }
    return options;
}

Probe SnippetRequest::make_probe(const std::shared_ptr<Device>& opened, const Snippet& snippet) const {
    const ProbeOptions options = probe_options(language_of(snippet));
    return probe_maker ? probe_maker(opened, snippet, options) : Probe(opened, snippet, options);
}

Probe SnippetRequest::make_probe(const Snippet& snippet, const DeviceOpener& open) const {
    return make_probe(open(language_of(snippet).platform, device), snippet);
}

bool SnippetRequest::is_self_contained() const {
    for (const Platform* platform : all_platforms()) {
        const auto names_a_file = [&](const PlatformOption& option) {
            return option.value_name == "FILE" && settings.contains(option.name);
        };
        if (std::ranges::any_of(platform->options(), names_a_file)) {
            return false;
        }
    }
    return !source.is_file() && source.flags.include_paths.empty() && !probe_maker;
}

void SnippetRequest::refuse_variants() const {
    if (vary) {
        bad_input("--vary is only for the command line; loop over the words instead");
    }
}

}  // namespace assay
