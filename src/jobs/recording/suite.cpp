#include "jobs/recording/suite.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include "io/settings.hpp"
#include "runtime/launch.hpp"
#include "support/fail.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"
#include "support/text_reader.hpp"

namespace assay {
namespace {

void set_inputs(ProbeSpec& spec, std::string_view text) {
    const std::vector<std::string_view> parts = words(text);
    if (parts.size() == 2 && parts[0] == "random") {
        spec.mode = SweepOptions::Mode::random;
        spec.count = parse_count("random", parts[1], 1, SweepOptions::most_inputs);
    } else if (text == "all" || text == "edges") {
        spec.mode = text == "all" ? SweepOptions::Mode::all : SweepOptions::Mode::edges;
        spec.count = 0;
    } else {
        bad_input("inputs is 'all', 'edges' or 'random N', not {}", in_quotes(text));
    }
}

void apply_setting(ProbeSpec& spec, std::string_view key, std::string_view text, const std::filesystem::path& folder) {
    if (key == "host" || key == "host-flags" || key == "prototype" || key == "ulp" || key == "nan" || key == "zero") {
        if (key == "ulp") {
            parse_count(key, text, 0, UINT64_MAX);
        } else if ((key == "nan" || key == "zero") && text != "bits" && text != "any") {
            bad_input("{} is 'bits' or 'any', not {}", key, in_quotes(text));
        }
        spec.settings_of_diff[std::string(key)] = key == "host" ? (folder / text).string() : std::string(text);
    } else if (key == "fast-math") {
        spec.source.flags.fast_math = parse_count(key, text, 0, 1) != 0;
    } else if (key == "include") {
        spec.source.flags.include_paths.push_back(std::filesystem::absolute(folder / text));
    } else if (key == "code") {
        spec.code = text;
    } else if (key == "inputs") {
        set_inputs(spec, text);
    } else if (key == "in" || key == "out") {
        (key == "in" ? spec.inputs : spec.outputs) = comma_list(text);
    } else if (key == "range" || key == "values") {
        (key == "range" ? spec.ranges : spec.values).emplace_back(text);
    } else if (key == "seed") {
        spec.seed = parse_count(key, text, 0, UINT64_MAX);
    } else if (key == "group-size") {
        spec.options.group_size = parse_count(key, text, 1, largest_group);
    } else if (key == "opt") {
        spec.options.opt_level = static_cast<int>(parse_count(key, text, 0, Module::highest_opt_level));
    } else if (key == "sample" || key == "keep") {
        (key == "sample" ? spec.sample_rows : spec.kept_rows) =
            parse_count(key, text, key == "keep" ? 0 : 1, ProbeSpec::most_sample_rows);
    } else if (key == "isa") {
        spec.isa = parse_isa(text);
    } else if (const Platform* platform = platform_with_option(key)) {
        platform->apply(spec.options, {std::string(key), text, PlatformSetting::Origin::suite});
        spec.settings_of_diff[std::string(key)] = text;
    } else {
        bad_input(
            "there is no setting {}; use code, inputs, seed, range, values, in, out, group-size, opt, sample, keep, "
            "isa, fast-math, include, host, host-flags, prototype, ulp, nan, zero, or one of a language's own options",
            in_quotes(key));
    }
}

bool is_any_directive(std::string_view line) {
    return std::ranges::any_of(all_languages(), [&](const auto& language) { return language->is_directive(line); });
}

class SuiteParser {
public:
    explicit SuiteParser(const std::string& path) : path_(path) {}

    std::vector<ProbeSpec> parse(std::string_view text) {
        for (const std::string_view line : split(text, '\n')) {
            ++line_;
            if (trim(line).starts_with('[') && !continues_code(line)) {
                finish_probe();
            }
            at_place([&] { return fmt::format("{}, line {}", path_, line_); }, [&] { take(line); });
        }
        finish_probe();
        if (probes_.empty()) {
            bad_input("{} has no probe; start one with a line [NAME], then code = ...", path_);
        }
        return std::move(probes_);
    }

private:
    [[nodiscard]] bool continues_code(std::string_view line) const {
        return in_code_ && line.find_first_not_of(" \t") > indentation_;
    }

    void take(std::string_view line) {
        const std::string_view text = trim(line);
        const bool is_directive = continues_code(line) && is_any_directive(text);
        if (text.empty() || (text.starts_with('#') && !is_directive)) {
            return;
        }
        ProbeSpec& current = probes_.empty() ? defaults_ : probes_.back();
        if (continues_code(line)) {
            current.code.append(current.code.empty() ? "" : "\n").append(text);
            return;
        }
        in_code_ = false;
        if (text.starts_with('[') && text.ends_with(']')) {
            return start_probe(trim(text.substr(1, text.size() - 2)));
        }
        const size_t equals = text.find('=');
        if (equals == std::string_view::npos) {
            bad_input("{} is neither [NAME] nor KEY = VALUE; indent it if it continues the code", in_quotes(text));
        }
        const std::string key = lower_case(trim(text.substr(0, equals)));
        if (key != "range" && key != "values" && key != "include" && !keys_.insert(key).second) {
            bad_input("{} is set twice here; remove one", in_quotes(key));
        }
        apply_setting(current, key, trim(text.substr(equals + 1)), folder_);
        in_code_ = key == "code";
        indentation_ = line.find_first_not_of(" \t");
    }

    void start_probe(std::string_view name) {
        const auto is_printable = [](char letter) { return letter >= ' ' && letter <= '~'; };
        if (name.empty() || !std::ranges::all_of(name, is_printable) || !names_.emplace(name).second) {
            bad_input("the name {} is empty, not plain ASCII, or already taken; choose another", in_quotes(name));
        }
        probes_.emplace_back(defaults_).name = name;
        probe_line_ = line_;
        keys_.clear();
    }

    /// A recording keeps the text of a device function's file, and the compiler's flags.
    void complete_code(ProbeSpec& spec) const {
        const bool is_function = device_function_in(spec.code).has_value();
        if (is_function || spec.language().traits.has_compiler_flags) {
            spec.source.code = is_function ? (folder_ / spec.code).string() : spec.code;
            spec.source.isa = spec.isa;
            const SnippetText text = spec.source.read("code");
            spec.isa = spec.source.isa = text.isa;
            spec.code = text.text;
        }
    }

    void finish_probe() {
        if (probes_.empty()) {
            return;
        }
        try {
            complete_code(probes_.back());
            const Snippet snippet = probes_.back().snippet();
            if (snippet.outputs().empty()) {
                bad_input("the snippet has no output to record; name some with out = ...");
            }
            for (const Platform* platform : all_platforms()) {
                if (platform != &language_of(snippet).platform && platform->has_settings_in(probes_.back().options)) {
                    bad_input("it has a setting for {} that {} does not take; drop that", platform->names.code,
                              name(snippet.isa()));
                }
            }
            static_cast<void>(probes_.back().sample(snippet));
        } catch (const Error& error) {
            // An unknown instruction is the probe's result, and the rest go on.
            if (error.kind() != ErrorKind::unsupported) {
                bad_input("{}, line {}: probe {}: {}", path_, probe_line_, in_quotes(probes_.back().name),
                          error.what());
            }
        }
    }

    const std::string& path_;
    std::filesystem::path folder_ = std::filesystem::path(path_).parent_path();
    ProbeSpec defaults_;
    std::vector<ProbeSpec> probes_;
    std::set<std::string, std::less<>> names_;
    std::set<std::string> keys_;
    size_t line_ = 0;
    size_t probe_line_ = 0;
    size_t indentation_ = 0;
    bool in_code_ = false;
};

}  // namespace

Snippet ProbeSpec::snippet() const {
    return Snippet(code, {inputs, outputs, "code", isa});
}

Probe ProbeSpec::probe(std::shared_ptr<Device> device, Seconds timeout) const {
    ProbeOptions timed = options;
    timed.timeout = timeout;
    return {std::move(device), snippet(), timed};
}

SweepOptions ProbeSpec::sweep_options(const Snippet& parsed) const {
    return {mode, count, seed, parse_ranges(ranges, parsed.inputs(), false),
            parse_assignments(values, parsed.inputs(), false)};
}

Sweep ProbeSpec::sweep(const Snippet& parsed) const {
    return {parsed.inputs(), sweep_options(parsed)};
}

Sweep ProbeSpec::sample(const Snippet& parsed) const {
    Sweep whole = sweep(parsed);
    if (whole.size() <= sample_rows) {
        return whole;
    }
    SweepOptions drawn = sweep_options(parsed);
    drawn.mode = SweepOptions::Mode::random;
    drawn.count = sample_rows;
    return {parsed.inputs(), drawn};
}

Suite read_suite(const std::string& path) {
    const std::string text = read_text_file(path, Suite::largest_bytes);
    return {SuiteParser(path).parse(text), sha256_hex(text)};
}

}  // namespace assay
