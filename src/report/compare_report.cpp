#include "report/compare_report.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "jobs/common/json.hpp"
#include "number/cell.hpp"
#include "report/table.hpp"
#include "support/text.hpp"

namespace assay {
namespace {

using replay::ArrayComparison;

ValueType shown_type(const ArrayComparison& comparison) {
    return comparison.type.value_or(ValueType::u8);
}

std::string place_text(const ArrayComparison::Element& element) {
    return fmt::format("[{}]", fmt::join(element.place, ", "));
}

std::string details_of(const ArrayComparison& comparison) {
    TextTable table;
    const auto add_largest = [&](const char* label, const ArrayComparison::Largest& largest, const std::string& value) {
        if (largest.at) {
            table.add_row({label, value, "at " + place_text(*largest.at)});
        }
    };
    add_largest("largest absolute error", comparison.absolute, fmt::format("{:.6g}", comparison.absolute.error));
    add_largest("largest relative error", comparison.relative, fmt::format("{:.6g}", comparison.relative.error));
    add_largest("largest ulp error", comparison.ulp, with_commas(comparison.most_ulp));
    if (comparison.absolute.at) {
        table.add_row({"RMS error", fmt::format("{:.6g}", comparison.rms)});
    }
    for (const auto& [label, counts] :
         {std::pair("not finite", comparison.non_finite),
          {"never written", comparison.never_written.value_or(std::array<uint64_t, 2>{})}}) {
        if (counts[0] + counts[1] != 0) {
            table.add_row({label, with_commas(counts[0]) + " in A", with_commas(counts[1]) + " in B"});
        }
    }
    TextTable examples;
    if (!comparison.examples.empty()) {
        examples.add_row({"first places", "A", "B"});
    }
    for (const ArrayComparison::Element& element : comparison.examples) {
        examples.add_row({place_text(element), format_cell(element.a, shown_type(comparison)),
                          format_cell(element.b, shown_type(comparison))});
    }
    return table.take("  ") + examples.take("  ");
}

Json json_of(const ArrayComparison& comparison) {
    const auto element = [&](const ArrayComparison::Element& found) {
        return Json{{"place", found.place},
                    {"a", format_bits(found.a, shown_type(comparison))},
                    {"b", format_bits(found.b, shown_type(comparison))}};
    };
    const auto sides = [](const std::array<uint64_t, 2>& counts) { return Json{{"a", counts[0]}, {"b", counts[1]}}; };
    Json result = {{"name", comparison.name}, {"same", comparison.is_same()}};
    if (!comparison.mismatch.empty()) {
        result["mismatch"] = comparison.mismatch;
        return result;
    }
    result.update({{"shape", comparison.shape},
                   {"elements", comparison.elements},
                   {"different", comparison.different},
                   {"examples", Json::array()}});
    std::ranges::transform(comparison.examples, std::back_inserter(result["examples"]), element);
    if (comparison.type) {
        result.update({{"type", info(*comparison.type).name},
                       {"max_abs", comparison.absolute.error},
                       {"max_rel", comparison.relative.error},
                       {"max_ulp", comparison.most_ulp},
                       {"rms", comparison.rms},
                       {"non_finite", sides(comparison.non_finite)}});
    }
    for (const auto& [key, largest] : {std::pair("max_abs_at", &comparison.absolute),
                                       {"max_rel_at", &comparison.relative},
                                       {"max_ulp_at", &comparison.ulp}}) {
        if (largest->at) {
            result[key] = element(*largest->at);
        }
    }
    if (!comparison.rounded_side.empty()) {
        result["rounded_from_f64"] = lower_case(comparison.rounded_side);
    }
    if (comparison.never_written) {
        result["never_written"] = sides(*comparison.never_written);
    }
    return result;
}

}  // namespace

std::string verdict_of(const ArrayComparison& comparison) {
    const std::string name = comparison.name.empty() ? "" : comparison.name + ": ";
    const std::string all =
        counted(comparison.elements,
                comparison.type ? fmt::format("{} element", info(*comparison.type).name) : "byte") +
        (comparison.rounded_side.empty() ? "" : fmt::format(", with {} rounded from f64", comparison.rounded_side));
    if (!comparison.mismatch.empty()) {
        return name + "different; " + comparison.mismatch;
    }
    return name + (comparison.different == 0
                       ? "same on " + all
                       : fmt::format("different on {} of {}", with_commas(comparison.different), all));
}

std::string comparisons_as_text(const std::vector<ArrayComparison>& comparisons) {
    std::string text;
    for (const ArrayComparison& comparison : comparisons) {
        text += verdict_of(comparison) + "\n" + details_of(comparison);
    }
    return text;
}

std::string comparisons_as_json(const std::vector<ArrayComparison>& comparisons) {
    Json result = {{"schema_version", json_schema_version},
                   {"same", std::ranges::all_of(comparisons, &ArrayComparison::is_same)},
                   {"different", 0}};
    uint64_t different = 0;
    for (const ArrayComparison& comparison : comparisons) {
        result["arrays"].push_back(json_of(comparison));
        different += comparison.different;
    }
    result["different"] = different;
    return json_text(result) + "\n";
}

}  // namespace assay
