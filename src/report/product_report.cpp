#include "report/product_report.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "jobs/common/json.hpp"
#include "number/cell.hpp"
#include "number/float_format.hpp"
#include "report/table.hpp"

namespace assay {
namespace {

/// Bits and value. A value that is short in full is not shortened further.
std::string exact_cell(uint64_t bits, ValueType type) {
    constexpr size_t longest = 12;
    const bool is_number = info(type).kind == ValueKind::floating && float_format(type).is_finite(bits);
    const std::string exact = is_number ? fmt::format("{}", to_double(float_format(type), bits)) : "";
    return is_number && exact.size() <= longest ? fmt::format("{} ({})", format_bits(bits, type), exact)
                                                : format_cell(bits, type);
}

/// The magnitude in binary, with the point after the largest exponent's place and a bar after the last kept one.
std::string aligned_bits(double value, const SumStep& step) {
    constexpr unsigned most_dropped = 12;
    if (!std::isfinite(value)) {
        return "";
    }
    std::string text = value < 0 ? "-" : "+";
    double rest = std::ldexp(std::abs(value), -step.largest_exponent - 1);
    for (unsigned place = 0; place < step.kept_bits + 2 || (rest != 0 && place < step.kept_bits + 2 + most_dropped);
         ++place) {
        text += rest >= 1 ? '1' : '0';
        text += place == 1 ? "." : (place == step.kept_bits + 1 ? "|" : "");
        rest = 2 * (rest - std::floor(rest));
    }
    return rest == 0 ? text : text + "...";
}

std::string heading_of(const SumStep& step) {
    switch (step.kind) {
        case SumStep::Kind::integer: return "an exact sum, modulo 2^32";
        case SumStep::Kind::ordinary: return "an ordinary addition, which keeps every bit until it rounds to nearest";
        default:
            return fmt::format(
                "the largest exponent is {}, and {} bits below it are kept, so each term is cut to a multiple of 2^{}",
                step.largest_exponent, step.kept_bits, step.largest_exponent - static_cast<int>(step.kept_bits));
    }
}

std::string step_as_text(const SumStep& step, ValueType type, bool starts_from_c) {
    const bool is_aligned = step.kind == SumStep::Kind::aligned;
    TextTable table(3);
    table.add_row(is_aligned ? std::vector<std::string>{"term", "value", "aligned bits", "kept", "dropped"}
                             : std::vector<std::string>{"term", "value"});
    double sum = 0;
    for (const SumStep::Term& term : step.terms) {
        const bool is_c = starts_from_c || &term != &step.terms.front();
        std::vector<std::string> cells = {term.k ? fmt::format("k={}", *term.k) : (is_c ? "C" : "so far"),
                                          term.k ? fmt::format("{} x {}", term.a, term.b) : fmt::format("{}", term.a)};
        if (is_aligned) {
            cells.insert(cells.end(), {aligned_bits(term.a * term.b, step), fmt::format("{}", term.kept),
                                       fmt::format("{}", term.a * term.b - term.kept)});
        }
        table.add_row(std::move(cells));
        sum += term.kept;
    }
    const std::string rounding = fmt::format("the kept terms add up to {}, rounded {} ", sum,
                                             type == ValueType::f16 ? "to nearest" : "toward zero");
    return fmt::format("{}\n{}  {}= {}\n", heading_of(step), table.take("  "), is_aligned ? rounding : "",
                       exact_cell(step.result, type));
}

Json json_of(const SumStep& step, ValueType type) {
    constexpr const char* kinds[] = {"aligned", "ordinary", "integer"};
    Json json = {{"kind", kinds[static_cast<size_t>(step.kind)]},
                 {"terms", Json::array()},
                 {"result", format_bits(step.result, type)}};
    if (step.kind == SumStep::Kind::aligned) {
        json.update({{"largest_exponent", step.largest_exponent}, {"kept_bits", step.kept_bits}});
    }
    for (const SumStep::Term& term : step.terms) {
        json["terms"].push_back({{"k", term.k ? Json(*term.k) : Json()},
                                 {"a", term.a},
                                 {"b", term.b},
                                 {"kept", term.kept},
                                 {"dropped", term.a * term.b - term.kept}});
    }
    return json;
}

std::vector<std::string> row_of(const Matrix& matrix, size_t row, std::string (*format)(uint64_t, ValueType)) {
    std::vector<std::string> cells;
    while (cells.size() < matrix.columns) {
        cells.push_back(format(matrix.at(row, cells.size()), matrix.type));
    }
    return cells;
}

}  // namespace

std::string matrix_as_text(const Matrix& matrix, std::string_view format) {
    TextTable table;
    std::string text;
    for (size_t row = 0; row < matrix.rows; ++row) {
        if (format == "table") {
            table.add_row(row_of(matrix, row, exact_cell));
        } else {
            text += fmt::format("{}\n", fmt::join(row_of(matrix, row, format == "hex" ? format_bits : format_value),
                                                  format == "hex" ? " " : ","));
        }
    }
    return text + table.take();
}

std::string explanation_as_text(const ProductForm& form, const Explanation& explanation) {
    std::string text = fmt::format("D[{},{}] through {}, as the model sums it\n", explanation.element.row,
                                   explanation.element.column, form.instruction());
    size_t shown = 0;
    uint64_t before = 0;
    for (const SumStep& step : explanation.steps) {
        const bool has_product =
            std::ranges::any_of(step.terms, [](const SumStep::Term& term) { return term.k.has_value(); });
        if (std::exchange(before, step.result) != step.result || has_product || step.kind != SumStep::Kind::aligned) {
            text +=
                fmt::format("\n{}. {}", ++shown,
                            step_as_text(step, form.sum_type, &step == &explanation.steps.front() && !form.widens()));
        }
    }
    return text + fmt::format("\nD[{},{}] = {}\n", explanation.element.row, explanation.element.column,
                              exact_cell(before, form.sum_type));
}

std::string product_as_json(const ProductForm& form, const ProductResult& result,
                            const std::optional<Explanation>& explanation) {
    Json json = {{"schema_version", json_schema_version},
                 {"instruction", form.instruction()},
                 {"type", info(form.sum_type).name},
                 {"shape", {result.d.rows, result.d.columns}}};
    for (const auto& [key, format] : {std::pair("bits", &format_bits), {"values", &format_value}}) {
        for (size_t row = 0; row < result.d.rows; ++row) {
            json[key].push_back(row_of(result.d, row, format));
        }
    }
    for (size_t step = 0; explanation && step < explanation->steps.size(); ++step) {
        json["explanation"].push_back(json_of(explanation->steps[step], form.sum_type));
    }
    json["receipt"] = json_of(result.receipt);
    return json_text(json) + '\n';
}

}  // namespace assay
