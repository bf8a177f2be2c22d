#include <fmt/format.h>

#include "report/resource_report.hpp"
#include "resources/kernel_json.hpp"
#include "support/text.hpp"

namespace assay {
namespace {

using resources::Change;
using resources::KernelChange;
using Kind = KernelChange::Kind;

constexpr Kind kinds_in_order[] = {Kind::worse, Kind::excused, Kind::better, Kind::added, Kind::removed};

std::string describe(const Change& change) {
    const auto shown = [&](double value) {
        return change.metric == "occupancy" ? fmt::format("{:.3g}%", value) : fmt::format("{:.0f}", value);
    };
    return fmt::format("{} {} to {}{}", change.metric, shown(change.from), shown(change.to),
                       change.excuse ? fmt::format(" (allowed: {})", *change.excuse) : "");
}

}  // namespace

std::string gate_as_text(const resources::GateResult& result) {
    std::string text;
    for (const KernelChange& kernel : result.kernels) {
        text +=
            printable(fmt::format("{}: {} on {}, in {}", name(kernel.kind), kernel.name, kernel.target, kernel.file)) +
            '\n';
        for (const Change& change : kernel.changes) {
            text += "  " + printable(describe(change)) + '\n';
        }
    }
    for (const Kind kind : kinds_in_order) {
        if (kind == Kind::worse || result.count(kind) != 0) {
            text += fmt::format("{} {}, ", with_commas(result.count(kind)), name(kind));
        }
    }
    return text + fmt::format("{} unchanged\n", with_commas(result.unchanged));
}

std::string gate_as_json(const resources::GateResult& result) {
    Json json = {{"schema_version", json_schema_version}, {"passed", result.count(Kind::worse) == 0}};
    for (const Kind kind : kinds_in_order) {
        json["counts"][std::string(name(kind))] = result.count(kind);
    }
    json["counts"]["unchanged"] = result.unchanged;
    json["warnings"] = result.warnings;
    Json& kernels = json["kernels"] = Json::array();
    for (const KernelChange& kernel : result.kernels) {
        Json changes = Json::array();
        for (const Change& change : kernel.changes) {
            changes.push_back({{"metric", change.metric},
                               {"from", resources::json_of_number(change.from)},
                               {"to", resources::json_of_number(change.to)},
                               {"worse", change.is_worse}});
            if (change.excuse) {
                changes.back()["allowed_because"] = *change.excuse;
            }
        }
        kernels.push_back({{"verdict", name(kernel.kind)},
                           {"name", kernel.name},
                           {"target", kernel.target},
                           {"file", kernel.file},
                           {"changes", std::move(changes)}});
    }
    return json_text(json) + '\n';
}

}  // namespace assay
