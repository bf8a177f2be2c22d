#include "report/replay_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "jobs/common/json.hpp"
#include "support/demangle.hpp"
#include "support/text.hpp"

namespace assay::replay {
namespace {

constexpr std::string_view verdict_keys[] = {"ran", "matches", "differs", "unstable", "unsupported"};
constexpr std::string_view verdict_words[] = {"", "matches the program", "differs", "unstable between replays",
                                              "unsupported"};

double in_ms(Seconds time) {
    return time.count() * 1e3;
}

struct Quartiles {
    double least = 0;
    double lower_quartile = 0;
    double median = 0;
    double upper_quartile = 0;
    double most = 0;
};

std::optional<Quartiles> spread_of(std::vector<double> values) {
    if (values.empty()) {
        return std::nullopt;
    }
    std::ranges::sort(values);
    const auto at = [&](double share) {
        const double place = share * static_cast<double>(values.size() - 1);
        return std::lerp(values[static_cast<size_t>(place)], values[static_cast<size_t>(std::ceil(place))],
                         place - std::floor(place));
    };
    return Quartiles{at(0), at(0.25), at(0.5), at(0.75), at(1)};
}

/// The milliseconds of A and of B, and B over A within each pair. Samples that are not valid are left out.
std::array<std::pair<std::string_view, std::optional<Quartiles>>, 3> spreads_of(const std::vector<Sample>& samples) {
    std::array<std::vector<double>, 3> values;
    for (size_t index = 0; index < samples.size(); ++index) {
        const Sample& sample = samples[index];
        const Sample& partner = samples[index ^ 1];
        if (sample.is_valid()) {
            values[sample.side].push_back(in_ms(sample.device_time));
        }
        if (sample.is_valid() && partner.is_valid() && sample.side == 1) {
            values[2].push_back(sample.device_time / partner.device_time);
        }
    }
    return {{{"a_ms", spread_of(values[0])}, {"b_ms", spread_of(values[1])}, {"b_over_a", spread_of(values[2])}}};
}

std::string name_of(const Region& region) {
    return region.file_name() +
           (region.variable.empty() ? "" : fmt::format(" (variable {})", in_quotes(demangle(region.variable))));
}

Json json_of(Dim3 size) {
    return {size.x, size.y, size.z};
}

}  // namespace

Json refusal_as_json(const std::string& folder, const Error& reason) {
    return {{"fixture", folder}, {"verdict", "unsupported"}, {"reason", reason.what()}};
}

Json replays_as_json(Json replays) {
    return {{"schema_version", json_schema_version}, {"replays", std::move(replays)}};
}

std::string benchmark_as_text(const ReplayReport& report) {
    std::string text;
    for (const auto& [name, spread] : spreads_of(report.samples)) {
        if (spread) {
            text += fmt::format("{:<9} median {:.4g}, quartiles {:.4g} to {:.4g}, range {:.4g} to {:.4g}\n", name,
                                spread->median, spread->lower_quartile, spread->upper_quartile, spread->least,
                                spread->most);
        }
    }
    return text;
}

std::string verdict_as_text(const Fixture& fixture, const ReplayReport& report) {
    std::string text;
    for (const RegionDifference& difference : report.differences) {
        const Region& region = fixture.regions[difference.region];
        text +=
            fmt::format("  {}: {} of {} differ from the program's, the first at offset {}\n", name_of(region),
                        with_commas(difference.bytes), counted(region.place.bytes, "byte"), difference.first_offset);
    }
    for (const size_t region : report.unstable_regions) {
        text += fmt::format("  {}: changes from run to run\n", name_of(fixture.regions[region]));
    }
    return text + fmt::format("{}: {}{}{}\n", fixture.folder, verdict_words[static_cast<size_t>(report.verdict)],
                              report.reason.empty() ? "" : ": ", report.reason);
}

Json replay_as_json(const Fixture& fixture, const ReplayReport& report) {
    Json result = {{"fixture", fixture.folder},
                   {"verdict", verdict_keys[static_cast<size_t>(report.verdict)]},
                   {"reason", report.reason},
                   {"kernel", report.kernel},
                   {"grid", json_of(report.shape.grid)},
                   {"group", json_of(report.shape.group)},
                   {"iterations", report.iterations},
                   {"relocated", report.relocated},
                   {"differences", Json::array()},
                   {"unstable", Json::array()},
                   {"receipt", assay::json_of(report.device)},
                   {"warnings", report.warnings}};
    result["receipt"].update(
        {{"assay_version", ASSAY_VERSION}, {"module", report.module}, {"code_sha256", report.module_sha256}});
    if (report.verification) {
        result["receipt"]["verification"] = name(*report.verification);
    }
    for (const RegionDifference& difference : report.differences) {
        result["differences"].push_back({{"file", fixture.regions[difference.region].file_name()},
                                         {"bytes", difference.bytes},
                                         {"first_offset", difference.first_offset}});
    }
    for (const size_t region : report.unstable_regions) {
        result["unstable"].push_back(fixture.regions[region].file_name());
    }
    for (const Sample& sample : report.samples) {
        result["benchmark"]["samples"].push_back({{"pair", sample.pair},
                                                  {"module", sample.side == 0 ? "a" : "b"},
                                                  {"gpu_ms", in_ms(sample.device_time)},
                                                  {"host_ms", in_ms(sample.host_time)},
                                                  {"valid", sample.is_valid()}});
    }
    for (const auto& [key, spread] : spreads_of(report.samples)) {
        if (spread) {
            result["benchmark"][std::string(key)] = {{"least", spread->least},
                                                     {"lower_quartile", spread->lower_quartile},
                                                     {"median", spread->median},
                                                     {"upper_quartile", spread->upper_quartile},
                                                     {"most", spread->most}};
        }
    }
    return result;
}

}  // namespace assay::replay
