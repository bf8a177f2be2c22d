#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/compare_report.hpp"
#include "report/svg.hpp"
#include "support/text.hpp"

namespace assay {
namespace {

constexpr double map_margin = 80;
constexpr double map_side = 512;

/// Even one differing element in a large cell must show.
std::string colour_of(double share) {
    const auto mixed = [share](double few, double all) { return static_cast<int>(std::lerp(few, all, share)); };
    return fmt::format("#{:02x}{:02x}{:02x}", mixed(0xf9, 0x99), mixed(0xb1, 0x00), mixed(0x5c, 0x0d));
}

/// Returns the top of the next panel.
double draw_panel(Svg& svg, const replay::ArrayComparison& comparison, double top) {
    svg.text({map_margin, top + line_height}, verdict_of(comparison), Svg::Anchor::start, true);
    const replay::DifferenceMap& map = comparison.map;
    if (map.cells.empty()) {
        return top + 2 * line_height;
    }
    top += 3 * line_height;
    const auto rows = static_cast<double>(map.rows);
    const auto columns = static_cast<double>(map.columns);
    const Svg::Point size{std::clamp(map_side * columns / rows, map_side / 2, map_side),
                          std::clamp(map_side * rows / columns, map_side / 8, map_side)};
    svg.rectangle({map_margin, top}, size, "#f0f0f0", "#999999");
    for (size_t cell = 0; cell < map.cells.size(); ++cell) {
        const uint64_t row = cell / map.cells_across * map.rows_per_cell;
        const uint64_t column = cell % map.cells_across * map.columns_per_cell;
        const auto height = static_cast<double>(std::min(map.rows_per_cell, map.rows - row));
        const auto width = static_cast<double>(std::min(map.columns_per_cell, map.columns - column));
        if (map.cells[cell] != 0) {
            svg.rectangle({map_margin + size.x * static_cast<double>(column) / columns,
                           top + size.y * static_cast<double>(row) / rows},
                          {std::max(size.x * width / columns, 1.0), std::max(size.y * height / rows, 1.0)},
                          colour_of(static_cast<double>(map.cells[cell]) / (width * height)));
        }
    }
    svg.text({map_margin, top - 5}, "column 0");
    svg.text({map_margin + size.x, top - 5}, with_commas(map.columns - 1), Svg::Anchor::end);
    svg.text({map_margin - 5, top + 10}, "row 0", Svg::Anchor::end);
    svg.text({map_margin - 5, top + size.y}, with_commas(map.rows - 1), Svg::Anchor::end);
    const std::string folding =
        comparison.shape.size() == 2 ? "" : fmt::format("Folded into rows of {}. ", with_commas(map.columns));
    svg.text({map_margin, top + size.y + line_height},
             fmt::format("{}A cell is {} x {}: grey if none differs, orange if few, dark red if all.", folding,
                         map.rows_per_cell, map.columns_per_cell));
    return top + size.y + 2 * line_height;
}

}  // namespace

std::string comparisons_as_svg(const std::vector<replay::ArrayComparison>& comparisons) {
    constexpr size_t most_panels = 16;
    std::vector<const replay::ArrayComparison*> order;
    order.reserve(comparisons.size());
    for (const replay::ArrayComparison& comparison : comparisons) {
        order.push_back(&comparison);
    }
    std::ranges::stable_sort(order, {}, &replay::ArrayComparison::is_same);
    Svg svg;
    double top = line_height / 2;
    for (size_t index = 0; index < std::min(order.size(), most_panels); ++index) {
        top = draw_panel(svg, *order[index], top);
    }
    if (order.size() > most_panels) {
        svg.text({map_margin, top += line_height}, fmt::format("and {} more", order.size() - most_panels));
    }
    return svg.finish({map_side + 2 * map_margin + map_margin, top + line_height / 2});
}

}  // namespace assay
