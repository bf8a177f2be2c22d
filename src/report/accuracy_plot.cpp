#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/accuracy_table.hpp"
#include "report/svg.hpp"
#include "support/text.hpp"

namespace assay {
namespace {

constexpr double bands_left = 80;
constexpr double bands_width = 680;
constexpr double bands_top = 4.5 * line_height;
constexpr double bands_height = 240;
constexpr double bars_top = bands_top + bands_height + 5.5 * line_height;
constexpr double bars_height = 90;
constexpr std::string_view legend = "Range of the error in ulp. Grey is as close as rounding to nearest comes.";
constexpr std::string_view ink = "#0072b2";

/// Linear up to 1 ulp, and then a step for each doubling. Past 4 ulp, the steps shrink to fit.
class ErrorScale {
public:
    explicit ErrorScale(double largest) : top_exponent_(std::ceil(std::log2(std::max(largest, 1.0)))) {}

    [[nodiscard]] double y_of(double ulp) const {
        return bands_top +
               bands_height / 2 * (1 - std::copysign(steps(std::abs(ulp)), ulp) / steps(std::exp2(top_exponent_)));
    }

    [[nodiscard]] std::vector<double> marks() const {
        std::vector<double> marks = {0, 0.5, 1};
        for (const double exponent : {1.0, 2.0, std::round((top_exponent_ + 2) / 2), top_exponent_}) {
            if (exponent <= top_exponent_ && std::exp2(exponent) > marks.back()) {
                marks.push_back(std::exp2(exponent));
            }
        }
        return marks;
    }

private:
    [[nodiscard]] double steps(double ulp) const {
        return ulp <= 1 ? 2 * ulp
                        : 2 + std::min(std::log2(ulp), 2.0) +
                              2 * std::max(std::log2(ulp) - 2, 0.0) / std::max(top_exponent_ - 2, 2.0);
    }

    double top_exponent_;
};

std::string power_text(double value) {
    return std::abs(value) < 1000 ? fmt::format("{}", value)
                                  : fmt::format("{}2^{}", value < 0 ? "-" : "", std::ilogb(value));
}

/// The cells by the x at which each starts.
std::map<double, size_t> lay_out(const Accuracy& accuracy) {
    const auto room_for = [](Accuracy::Band band) { return band.highest - band.lowest > 0.02 ? 1 : 0.03; };
    double total = 0;
    for (const auto& [cell, band] : accuracy.bands) {
        total += room_for(band);
    }
    std::map<double, size_t> starts;
    double x = bands_left;
    for (const auto& [cell, band] : accuracy.bands) {
        starts[x] = cell;
        x += bands_width * room_for(band) / total;
    }
    return starts;
}

/// The axes are those that fit `all`.
void draw_bands(Svg& svg, const Accuracy& accuracy, const Accuracy& all, const InputCells& cells, const Column& input) {
    constexpr size_t ticks = 8;
    const ErrorScale scale(all.peaks[Accuracy::ulp] ? all.peaks[Accuracy::ulp]->estimate : 0);
    svg.rectangle({bands_left, scale.y_of(0.5)}, {bands_width, scale.y_of(-0.5) - scale.y_of(0.5)}, "#eeeeee");
    for (const double mark : scale.marks()) {
        for (const double ulp : {mark, 0 - mark}) {
            svg.rectangle({bands_left, scale.y_of(ulp)}, {bands_width, 1}, "#cccccc");
            svg.text({bands_left - 6, scale.y_of(ulp) + 4}, power_text(ulp), Svg::Anchor::end);
        }
    }
    const std::map<double, size_t> starts = lay_out(all);
    for (auto start = starts.begin(); start != starts.end(); ++start) {
        const auto own = accuracy.bands.find(start->second);
        const Accuracy::Band band = own == accuracy.bands.end() ? Accuracy::Band() : own->second;
        const double end = std::next(start) == starts.end() ? bands_left + bands_width : std::next(start)->first;
        const double top = scale.y_of(band.highest);
        svg.rectangle({start->first, top},
                      {std::max(end - start->first, 1.0), std::max(scale.y_of(band.lowest) - top, 1.0)}, ink);
    }
    for (size_t tick = 0; tick < ticks; ++tick) {
        const auto [x, cell] =
            *std::prev(starts.upper_bound(bands_left + bands_width * (static_cast<double>(tick) + 0.5) / ticks));
        const uint64_t bits = cells.first_bits(cell);
        const bool is_float = info(input.type).kind == ValueKind::floating;
        svg.rectangle({x, bands_top + bands_height}, {1, 5}, "#555555");
        svg.text({x, bands_top + bands_height + line_height},
                 is_float ? fmt::format("{:.3g}", to_double(float_format(input.type), bits))
                          : format_value(bits, input.type),
                 Svg::Anchor::middle);
    }
    svg.text({bands_left + bands_width / 2, bands_top + bands_height + 2 * line_height},
             fmt::format("{}, by the order of its values; stretches with no visible error are squeezed", input.name),
             Svg::Anchor::middle);
}

void draw_histogram(Svg& svg, const DiffReport& report) {
    constexpr size_t own_bins = 7;  // The rest share a bar.
    std::vector<std::pair<std::string, uint64_t>> bars = {{"0", identical_rows(report)}};
    for (size_t bin = 0; bin < DiffReport::ulp_bins; ++bin) {
        if (bin <= own_bins) {
            const uint64_t high = uint64_t{1} << bin;
            bars.emplace_back(bin < 2 ? std::to_string(high)
                                      : (bin == own_bins ? "more" : fmt::format("{} to {}", high / 2 + 1, high)),
                              0);
        }
        bars.back().second += report.ulp_histogram[bin];
    }
    svg.text({bands_left, bars_top - 1.5 * line_height},
             "Inputs by distance from the correctly rounded result, in ulp (logarithmic)");
    const double step = bands_width / static_cast<double>(bars.size());
    for (size_t index = 0; index < bars.size(); ++index) {
        const auto& [label, count] = bars[index];
        const double middle = bands_left + step * (static_cast<double>(index) + 0.5);
        const double height = bars_height * std::log1p(count) / std::log1p(report.inputs);
        svg.rectangle({middle - step * 0.35, bars_top + bars_height - height}, {step * 0.7, height}, ink);
        svg.text({middle, bars_top + bars_height - height - 4},
                 count == 0
                     ? ""
                     : fmt::format("{:.3g}%", 100.0 * static_cast<double>(count) / static_cast<double>(report.inputs)),
                 Svg::Anchor::middle);
        svg.text({middle, bars_top + bars_height + line_height}, label, Svg::Anchor::middle);
    }
    svg.rectangle({bands_left, bars_top + bars_height}, {bands_width, 1}, "#555555");
}

void draw_title(Svg& svg, std::string_view name, const Accuracy& accuracy) {
    constexpr size_t longest_title = 60;
    name = trim(name);
    svg.text({bands_left, line_height},
             fmt::format("{}{} against {}", name.substr(0, longest_title), name.size() > longest_title ? "..." : "",
                         accuracy.function),
             Svg::Anchor::start, true);
}

}  // namespace

std::string candidates_as_svg(std::span<const MeasuredCandidate> candidates) {
    constexpr double panel_height = bands_top + bands_height + 3.5 * line_height;
    Accuracy all;
    for (const MeasuredCandidate& candidate : candidates) {
        all.add(candidate.document.findings.accuracy.value_or(Accuracy()));
    }
    Svg svg;
    for (const auto& [name, document] : candidates) {
        const auto& [report, ranges, accuracy] = document.findings;
        const double largest = accuracy->peaks[Accuracy::ulp].value_or(Accuracy::Peak()).error;
        draw_title(svg, name, *accuracy);
        svg.text({bands_left, 2 * line_height},
                 fmt::format("{}, {}; at most {:.5g} ulp", document.receipts.at("a").value("name", ""),
                             counted(report.inputs, "input"), largest));
        svg.text({bands_left, bands_top - line_height / 2}, legend);
        if (!all.bands.empty()) {
            draw_bands(svg, *accuracy, all, ranges->cells, report.input_columns[ranges->cells.key()]);
        }
        svg.move_down(panel_height);
    }
    return svg.finish(
        {bands_left + bands_width + 2 * line_height, panel_height * static_cast<double>(candidates.size())});
}

std::string accuracy_as_svg(const DiffDocument& document) {
    const auto& [report, ranges, accuracy] = document.findings;
    Svg svg;
    draw_title(svg, document.snippet, *accuracy);
    svg.text({bands_left, 2 * line_height},
             fmt::format("{}, {}", document.receipts.at("a").value("name", ""), counted(report.inputs, "input")));
    svg.text({bands_left, bands_top - line_height / 2}, legend);
    if (!accuracy->bands.empty()) {
        draw_bands(svg, *accuracy, *accuracy, ranges->cells, report.input_columns[ranges->cells.key()]);
    }
    draw_histogram(svg, report);
    return svg.finish({bands_left + bands_width + 2 * line_height, bars_top + bars_height + 2 * line_height});
}

}  // namespace assay
