#include "report/diff_parts.hpp"

#include <bit>

#include "jobs/common/shards.hpp"
#include "jobs/diff/tally.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay {
namespace {

constexpr const char* format_name = "assay-diff-part";
constexpr size_t largest_bytes = size_t{256} << 20;

/// As bits, so that they come back the same.
std::string hex_of(double value) {
    return format_bits(std::bit_cast<uint64_t>(value), ValueType::f64);
}

double double_of(const JsonField& field) {
    return std::bit_cast<double>(field.bits());
}

/// What all parts must have alike.
Json job_of(const DiffDocument& document, const DiffOptions& options) {
    Json job = {{"inputs", document.findings.report.inputs_of_all_shards},
                {"examples", options.examples},
                {"tolerance", {options.tolerance.any_nan, options.tolerance.any_zero, options.tolerance.ulp}},
                {"exact", document.findings.accuracy
                              ? document.findings.accuracy->function + ' ' +
                                    rounding_names[static_cast<size_t>(document.findings.accuracy->rounding)]
                              : ""}};
    for (const char* key :
         {"assay_version", "target", "hardware", "modes", "snippet_sha256", "code_sha256", "inputs_sha256"}) {
        job[key] = {document.receipts.at("a").at(key), document.receipts.at("b").at(key)};
    }
    return job;
}

class PartReader {
public:
    explicit PartReader(const JsonField& root) : root_(root), part_(root["part"]) {}

    DiffDocument read() {
        report_.input_columns = columns(root_["input_columns"]);
        report_.output_columns = columns(root_["output_columns"]);
        report_.inputs = root_["inputs"].number(0, SweepOptions::most_inputs);
        report_.inputs_of_all_shards = part_["job"]["inputs"].number(1);
        report_.exhaustive = part_["exhaustive"].flag();
        report_.path = root_["path"].text() == "fused" ? SweepPath::fused : SweepPath::general;
        for (size_t kind = 0; kind < difference_classes; ++kind) {
            report_.classes[kind] = root_["classes"][std::string(key_for(static_cast<DifferenceClass>(kind)))].number();
        }
        for (const JsonField& bin : root_["ulp_histogram"].items()) {
            report_.ulp_histogram[std::bit_width(bin["to"].number(1) - 1)] = bin["count"].number();
        }
        if (!root_["worst"].value().is_null()) {
            report_.worst = example(root_["worst"]);
        }
        for (const JsonField& item : root_["examples"].items()) {
            report_.examples.push_back(example(item));
        }
        for (const JsonField& warning : root_["warnings"].items()) {
            report_.warnings.push_back(warning.text());
        }
        Tally::of(report_).put_in(report_);
        DiffDocument document{{report_}, {}, part_["snippet"].text(), root_["receipts"].value()};
        for (const JsonField& receipt : {root_["receipts"]["a"], root_["receipts"]["b"]}) {
            static_cast<void>(receipt["name"].text() + receipt["driver"].text());
        }
        if (const JsonField commands = root_["reproduce"]; !commands.value().is_null()) {
            document.reproduction = {commands["a"].text(), commands["b"].text()};
        }
        if (root_.find("ranges") || root_.find("accuracy")) {
            document.findings.ranges = ranges(part_["ranges"]);
        }
        if (root_.find("accuracy")) {
            document.findings.accuracy = accuracy(root_["accuracy"]);
        }
        return document;
    }

private:
    static std::vector<Column> columns(const JsonField& list) {
        std::vector<Column> result;
        for (const JsonField& item : list.items()) {
            const std::optional<ValueType> type = find_type(item["type"].text());
            if (!type) {
                item["type"].fail("is no type");
            }
            const std::string& name = item["name"].text();
            const auto is_plain = [](char letter) {
                return is_name_letter(letter) || letter == '$' || letter == '%' || letter == '.';
            };
            if (name.empty() || !std::ranges::all_of(name, is_plain)) {
                item["name"].fail("is no operand's name");
            }
            result.push_back({name, *type});
        }
        return result;
    }

    static std::vector<uint64_t> values(const JsonField& field, const std::vector<Column>& columns) {
        std::vector<uint64_t> result(columns.size());
        std::ranges::transform(columns, result.begin(),
                               [&](const Column& column) { return field[column.name].bits(); });
        return result;
    }

    [[nodiscard]] DiffExample example(const JsonField& field) const {
        for (size_t number = 0; number < difference_classes; ++number) {
            if (const auto kind = static_cast<DifferenceClass>(number); key_for(kind) == field["class"].text()) {
                return {field["index"].number(),
                        values(field["inputs"], report_.input_columns),
                        values(field["a"], report_.output_columns),
                        values(field["b"], report_.output_columns),
                        kind,
                        field["ulp"].number()};
            }
        }
        field["class"].fail("is no class of difference");
    }

    [[nodiscard]] RangeMap ranges(const JsonField& field) const {
        if (report_.input_columns.empty() || report_.output_columns.empty()) {
            field.fail("needs an input and an output");
        }
        RangeMap map(InputCells(report_.input_columns, field["key"].number(0, report_.input_columns.size() - 1),
                                field["lowest_rank"].number(), field["shift"].number(0, 63)));
        for (const JsonField& cell : field["tried"].items()) {
            map.tried.set(cell.number(0, InputCells::count - 1));
        }
        for (const JsonField& item : field["groups"].items()) {
            DiffRange group{
                item["count"].number(1), {}, example(item["lowest"]), example(item["highest"]), example(item["worst"])};
            for (const Column& input : report_.input_columns) {
                group.bounds.push_back({item["from"][input.name].bits(), item["to"][input.name].bits()});
            }
            map.groups[{item["cell"].number(0, InputCells::count - 1), group.worst.kind}] = group;
        }
        return map;
    }

    [[nodiscard]] Accuracy accuracy(const JsonField& field) const {
        const auto rounding = std::ranges::find(rounding_names, field["rounding"].text());
        if (rounding == rounding_names.end()) {
            field["rounding"].fail("is no rounding");
        }
        Accuracy result{field["function"].text(), static_cast<Rounding>(rounding - rounding_names.begin())};
        size_t measure = 0;
        for (const char* key : {"max_ulp_error", "max_absolute_error", "max_relative_error"}) {
            if (const JsonField peak = field[key]; !peak.value().is_null()) {
                const JsonField errors = part_["peaks"].item(measure);
                result.peaks[measure] = {
                    double_of(errors.item(0)), peak["index"].number(),    values(peak["inputs"], report_.input_columns),
                    peak["result"].bits(),     double_of(errors.item(1)), peak["true_value"].text()};
            }
            ++measure;
        }
        for (const JsonField& band : part_["bands"].items()) {
            result.bands[band.item(0).number(0, InputCells::count - 1)] = {double_of(band.item(1)),
                                                                           double_of(band.item(2))};
        }
        if (!field["wrong_steps"].value().is_null()) {
            result.wrong_steps = field["wrong_steps"].number();
        }
        if (const JsonField step = field["first_wrong_step"]; !step.value().is_null()) {
            const auto pair = [&](const char* key) {
                return std::array{step[key].item(0).bits(), step[key].item(1).bits()};
            };
            result.first_wrong_step = {step["index"].number(), pair("inputs"), pair("results")};
        }
        return result;
    }

    const JsonField& root_;
    JsonField part_;
    DiffReport report_;
};

void join(DiffDocument& whole, const DiffDocument& part, size_t most_examples) {
    const std::vector<DiffExample>& examples = part.findings.report.examples;
    whole.findings.add(part.findings, most_examples);
    const std::vector<DiffExample>& kept = whole.findings.report.examples;
    if (!examples.empty() && !kept.empty() && examples.front().index == kept.front().index) {
        whole.reproduction = part.reproduction;
    }
    std::vector<std::string> warnings = part.findings.report.warnings;
    for (const char* side : {"a", "b"}) {
        const auto told = [&](const DiffDocument& document, const char* key) {
            return document.receipts.at(side).value(key, "");
        };
        if (told(whole, "driver") != told(part, "driver")) {
            bad_input(
                "the parts ran with the drivers or programs {} and {}, whose answers may differ; run all with one",
                in_quotes(told(whole, "driver")), in_quotes(told(part, "driver")));
        }
        if (told(whole, "name") != told(part, "name")) {
            warnings.push_back(fmt::format("a part ran on {}; the receipts are the first part's", told(part, "name")));
        }
    }
    for (const std::string& warning : warnings) {
        if (std::ranges::count(whole.findings.report.warnings, warning) == 0) {
            whole.findings.report.warnings.push_back(warning);
        }
    }
}

}  // namespace

Json part_as_json(const DiffDocument& document, const DiffOptions& options) {
    const auto& [report, ranges, accuracy] = document.findings;
    Json json = document_as_json(document);
    json["exhaustive"] = report.exhaustive && options.shard.count == 1;
    Json& part = json["part"] = {{"format", format_name},           {"version", 1},
                                 {"shard", json_of(options.shard)}, {"job", job_of(document, options)},
                                 {"exhaustive", report.exhaustive}, {"snippet", document.snippet}};
    if (ranges) {
        Json& map = part["ranges"] = {{"key", ranges->cells.key()},
                                      {"lowest_rank", ranges->cells.lowest_rank()},
                                      {"shift", ranges->cells.shift()},
                                      {"tried", Json::array()},
                                      {"groups", Json::array()}};
        for (size_t cell = 0; cell < InputCells::count; ++cell) {
            if (ranges->tried[cell]) {
                map["tried"].push_back(cell);
            }
        }
        for (const auto& [key, group] : ranges->groups) {
            map["groups"].emplace_back(json_of(report, group))["cell"] = key.first;
        }
    }
    if (accuracy) {
        for (const std::optional<Accuracy::Peak>& peak : accuracy->peaks) {
            part["peaks"].push_back(peak ? Json::array({hex_of(peak->estimate), hex_of(peak->error)}) : Json());
        }
        part["bands"] = Json::array();
        for (const auto& [cell, band] : accuracy->bands) {
            part["bands"].push_back({cell, hex_of(band.lowest), hex_of(band.highest)});
        }
    }
    return json;
}

DiffDocument merge_diff_parts(const std::vector<std::string>& paths) {
    ShardSet shards;
    for (const std::string& path : paths) {
        const Json json = read_json(path, largest_bytes);
        const std::optional<JsonField> part = JsonField(json, path).find("part");
        if (!part) {
            bad_input("{} is not a part; make one with diff --shard K/N", path);
        }
        part->require_format(format_name, 1);
        Json job = (*part)["job"].value();
        job["operands"] = {json.value("input_columns", Json()), json.value("output_columns", Json())};
        shards.add(path, read_shard((*part)["shard"]), job);
    }
    std::optional<DiffDocument> whole;
    for (const std::string& path : shards.paths_in_order()) {
        const Json json = read_json(path, largest_bytes);
        const JsonField root(json, path);
        const DiffDocument part = PartReader(root).read();
        whole ? join(*whole, part, root["part"]["job"]["examples"].number(0, DiffOptions::most_examples))
              : void(whole = part);
    }
    const DiffReport& report = whole->findings.report;
    if (report.inputs != report.inputs_of_all_shards) {
        bad_input("the parts cover {} of the {} inputs; run them again", report.inputs, report.inputs_of_all_shards);
    }
    return *whole;
}

}  // namespace assay
