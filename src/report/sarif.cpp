#include "report/sarif.hpp"

#include <filesystem>
#include <set>

#include "support/uri.hpp"

namespace assay {
namespace {

std::string uri_of(const std::string& file) {
    const std::filesystem::path path = std::filesystem::path(file).lexically_normal();
    const std::filesystem::path relative =
        path.is_absolute() ? path.lexically_relative(std::filesystem::current_path()) : path;
    const bool is_outside = path.is_absolute() && (relative.empty() || *relative.begin() == "..");
    return is_outside ? "file://" + uri_path(path.string()) : uri_path(relative.string());
}

Json location_of(const Hazard::Party& party) {
    Json location = {{"message", {{"text", party.deed}}}};
    if (!party.kernel.empty()) {
        location["logicalLocations"] = {{{"decoratedName", party.kernel}, {"kind", "function"}}};
    }
    if (!party.place.file.empty() && party.place.line != 0) {
        location["physicalLocation"] = {{"artifactLocation", {{"uri", uri_of(party.place.file)}}},
                                        {"region", {{"startLine", party.place.line}}}};
    }
    return location;
}

}  // namespace

Json sarif_of(std::span<const Hazard> hazards) {
    Json results = Json::array();
    std::set<std::string> kinds;
    for (const Hazard& hazard : hazards) {
        kinds.insert(hazard.kind);
        Json result = {{"ruleId", hazard.kind},
                       {"level", "error"},
                       {"message", {{"text", hazard.text()}}},
                       {"occurrenceCount", hazard.count},
                       {"locations", {location_of(hazard.parties.back())}}};
        if (hazard.parties.size() > 1) {
            result["relatedLocations"] = {location_of(hazard.parties.front())};
        }
        results.push_back(result);
    }
    Json rules = Json::array();
    for (const std::string& kind : kinds) {
        rules.push_back({{"id", kind}});
    }
    const Json tool = {{"driver", {{"name", "assay"}, {"version", ASSAY_VERSION}, {"rules", rules}}}};
    return {{"version", "2.1.0"},
            {"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
            {"runs", Json::array({Json{{"tool", tool}, {"results", results}}})}};
}

}  // namespace assay
