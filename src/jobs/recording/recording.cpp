#include "jobs/recording/recording.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include "jobs/common/json.hpp"
#include "jobs/common/shards.hpp"
#include "runtime/launch.hpp"
#include "support/compression.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"

namespace assay {
namespace {

constexpr std::string_view format_name = "assay-recording";
constexpr std::string_view mode_names[] = {"all", "edges", "random"};  // In the order of SweepOptions::Mode.

std::string digests_as_hex(std::span<const uint64_t> digests) {
    return fmt::format("{:016x}", fmt::join(digests, ""));
}

template <typename Container>
Container from_hex(const Json& line, const char* key) {
    constexpr size_t digits = 2 * sizeof(typename Container::value_type);
    const auto& text = line.at(key).get_ref<const std::string&>();
    Container values;
    for (size_t first = 0; first < text.size(); first += digits) {
        uint64_t value = 0;
        const char* end = text.data() + std::min(first + digits, text.size());
        if (std::from_chars(text.data() + first, end, value, 16).ptr != text.data() + first + digits) {
            bad_input("{} is not hex in groups of {} digits", key, digits);
        }
        values.push_back(value);
    }
    return values;
}

uint64_t number(const Json& line, const char* key, uint64_t lowest, uint64_t highest) {
    const Json& value = line.at(key);
    if (!value.is_number_unsigned() || value.get<uint64_t>() < lowest || value.get<uint64_t>() > highest) {
        bad_input("{} must be a whole number from {} to {}", key, lowest, highest);
    }
    return value.get<uint64_t>();
}

/// Calls `read` with the parsed line, and turns the JSON library's complaints into ours.
template <typename Read>
auto read_line(std::string_view line, const Read& read) {
    constexpr int deepest = 8;
    const auto limit_depth = [](int depth, Json::parse_event_t, Json&) {
        if (depth > deepest) {
            bad_input("its nesting is deeper than a recording's");
        }
        return true;
    };
    try {
        return read(Json::parse(line, limit_depth));
    } catch (const Json::exception& error) {
        bad_input("it is not what a recording holds ({:.200})", error.what());
    }
}

ProbeSpec spec_of(const Json& line) {
    ProbeSpec spec{.name = line.at("name"), .code = line.at("code")};
    for (const auto& [key, names] : {std::pair{"in", &spec.inputs}, std::pair{"out", &spec.outputs}}) {
        if (line.contains(key)) {
            *names = line.at(key).get<std::vector<std::string>>();
        }
    }
    const auto* const mode = std::ranges::find(mode_names, line.at("inputs").get<std::string>());
    if (mode == std::end(mode_names)) {
        bad_input("inputs must be all, edges or random");
    }
    spec.mode = static_cast<SweepOptions::Mode>(mode - mode_names);
    spec.count = number(line, "count", 0, SweepOptions::most_inputs);
    spec.seed = number(line, "seed", 0, UINT64_MAX);
    spec.ranges = line.at("range").get<std::vector<std::string>>();
    spec.values = line.at("values").get<std::vector<std::string>>();
    spec.options.group_size = number(line, "group_size", 1, largest_group);
    spec.options.opt_level = static_cast<int>(number(line, "opt", 0, Module::highest_opt_level));
    spec.sample_rows = number(line, "sample", 1, ProbeSpec::most_sample_rows);
    spec.kept_rows = number(line, "keep", 0, ProbeSpec::most_sample_rows);
    for (const std::string_view language : language_names()) {
        if (const std::optional<JsonField> stored = JsonField(line, "the probe").find(std::string(language))) {
            spec.isa = parse_isa(language);
            spec.language().platform.restore(spec.options, *stored);
        }
    }
    return spec;
}

/// Returns the number of probes that follow.
uint64_t read_header(const Json& line, Recording& recording) {
    if (line.at("format") != format_name) {
        bad_input("this is not a recording; make one with 'assay record'");
    }
    if (const uint64_t version = number(line, "version", 1, UINT32_MAX); version > Recording::format_version) {
        unsupported("the recording has format version {}, and this assay reads up to {}; upgrade assay", version,
                    Recording::format_version);
    }
    recording.device = device_from_json(line.at("device"));
    recording.assay_version = line.at("assay_version");
    recording.suite_sha256 = line.at("suite_sha256");
    if (const std::optional<JsonField> part = JsonField(line, "the header").find("part")) {
        recording.part = {read_shard((*part)["shard"]), (*part)["all_probes"].number(0, UINT32_MAX),
                          (*part)["names_sha256"].text()};
    }
    return number(line, "probes", 0, UINT32_MAX);
}

}  // namespace

std::string encode_header(const Recording& recording, size_t probes) {
    Json header = {{"format", format_name},
                   {"version", Recording::format_version},
                   {"assay_version", recording.assay_version},
                   {"device", json_of(recording.device)},
                   {"suite_sha256", recording.suite_sha256},
                   {"probes", probes}};
    if (const std::optional<Recording::Part>& part = recording.part) {
        header["part"] = {
            {"shard", json_of(part->shard)}, {"all_probes", part->all_probes}, {"names_sha256", part->names_sha256}};
    }
    return json_text(header, -1);
}

std::string encode_record(const ProbeRecord& record) {
    const ProbeSpec& spec = record.spec;
    Json line = {{"name", spec.name},
                 {"code", spec.code},
                 {"inputs", mode_names[static_cast<size_t>(spec.mode)]},
                 {"count", spec.count},
                 {"seed", spec.seed},
                 {"range", spec.ranges},
                 {"values", spec.values},
                 {"group_size", spec.options.group_size},
                 {"opt", spec.options.opt_level},
                 {"sample", spec.sample_rows},
                 {"keep", spec.kept_rows}};
    const Language& language = spec.language();
    if (Json stored = language.platform.stored(spec.options); !stored.is_null() || language.traits.has_compiler_flags) {
        line[std::string(name(language.traits.id))] = stored.is_null() ? Json::object() : std::move(stored);
    }
    if (spec.inputs) {
        line["in"] = *spec.inputs;
    }
    if (spec.outputs) {
        line["out"] = *spec.outputs;
    }
    if (record.error) {
        line["error"] = *record.error;
        return json_text(line, -1);
    }
    line["range_rows"] = record.range_rows;
    line["code_sha256"] = record.code_sha256;
    line["sample_digest"] = digests_as_hex({&record.sample_digest, 1});
    line["kept"] = to_hex(record.kept);
    line["range_digests"] = digests_as_hex(record.ranges);
    line["phase_digests"] = digests_as_hex(record.phases);
    return json_text(line, -1);
}

ProbeRecord decode_record(std::string_view line) {
    return read_line(line, [](const Json& json) {
        ProbeRecord record{spec_of(json)};
        if (json.contains("error")) {
            record.error = json.at("error").get<std::string>();
            return record;
        }
        const auto sample_digests = from_hex<std::vector<uint64_t>>(json, "sample_digest");
        record.code_sha256 = json.at("code_sha256");
        record.kept = from_hex<std::string>(json, "kept");
        record.range_rows = number(json, "range_rows", 0, SweepOptions::most_inputs);
        record.ranges = from_hex<std::vector<uint64_t>>(json, "range_digests");
        record.phases = from_hex<std::vector<uint64_t>>(json, "phase_digests");
        if (sample_digests.size() != 1 || record.range_rows % record.cells_per_range() != 0 ||
            record.ranges.empty() != (record.range_rows == 0)) {
            bad_input("its digests do not fit together");
        }
        record.sample_digest = sample_digests[0];
        return record;
    });
}

std::string encode_recording(const Recording& recording) {
    std::string text = encode_header(recording, recording.probes.size()) + "\n";
    for (const ProbeRecord& record : recording.probes) {
        text.append(encode_record(record)).append("\n");
    }
    if (text.size() > Recording::largest_bytes) {
        bad_input("the recording is over the limit of 1 GiB; keep fewer rows, or split the suite");
    }
    return compress(text);
}

Recording read_recording(const std::string& path) {
    InputFile file(path);
    std::string text = file.read_rest(Recording::largest_bytes);
    if (is_zstd(text)) {
        text = at_place([&] { return file.name(); }, [&] { return decompress(text, Recording::largest_bytes); });
    }
    if (!text.starts_with('{')) {
        bad_input("{} is not a recording; make one with 'assay record'", file.name());
    }
    Recording recording;
    uint64_t promised = 0;
    size_t number = 0;
    for (const std::string_view line : split(trim(text), '\n')) {
        at_place([&] { return fmt::format("{}, line {}", file.name(), number); },
                 [&] {
                     if (++number == 1) {
                         promised = read_line(line, [&](const Json& json) { return read_header(json, recording); });
                     } else {
                         recording.probes.push_back(decode_record(line));
                     }
                 });
    }
    if (recording.probes.size() != promised) {
        bad_input("{} has {} of its {}; finish it with 'assay record'", file.name(),
                  with_commas(recording.probes.size()), counted(promised, "probe"));
    }
    return recording;
}

}  // namespace assay
