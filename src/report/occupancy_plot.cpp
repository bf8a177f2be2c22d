#include <fmt/format.h>

#include <set>

#include "report/resource_report.hpp"
#include "report/svg.hpp"
#include "runtime/launch.hpp"
#include "support/text.hpp"

namespace assay {
namespace {

using resources::Resource;

constexpr double chart_margin = 60;
constexpr double chart_width = 640;
constexpr double chart_height = 120;

/// Okabe and Ito's, which the colour-blind can tell apart.
std::string_view colour_of(Resource resource) {
    constexpr std::string_view colours[] = {"#000000", "#009e73", "#999999", "#0072b2",
                                            "#56b4e9", "#e69f00", "#cc79a7", "#d55e00"};
    return colours[static_cast<size_t>(resource)];
}

double x_of(uint64_t threads) {
    return chart_margin + chart_width * static_cast<double>(threads) / (largest_group + 32);
}

void draw_axes(Svg& svg, double top) {
    for (int percent = 0; percent <= 100; percent += 25) {
        const double y = top + chart_height * (100 - percent) / 100;
        svg.rectangle({chart_margin, y}, {chart_width, 1}, percent == 0 ? "#555555" : "#dddddd");
        svg.text({chart_margin - 6, y + 4}, fmt::format("{}%", percent), Svg::Anchor::end);
    }
    for (uint64_t threads = 128; threads <= largest_group; threads += 128) {
        svg.text({x_of(threads), top + chart_height + line_height}, std::to_string(threads), Svg::Anchor::middle);
    }
}

/// Returns the top of the next panel.
double draw_panel(Svg& svg, const resources::Kernel& kernel, double top, std::set<Resource>& limits) {
    constexpr size_t longest_name = 72;
    const std::string name =
        kernel.name.size() > longest_name ? kernel.name.substr(0, longest_name) + "..." : kernel.name;
    svg.text({chart_margin, top + line_height}, name, Svg::Anchor::start, true);
    svg.text({chart_margin, top + 2 * line_height},
             fmt::format("{}, {}, {} of shared memory", kernel.target, counted(kernel.registers, "register"),
                         counted(kernel.static_shared_bytes + kernel.launch.dynamic_shared_bytes.value_or(0), "byte")));
    top += 2.7 * line_height;
    draw_axes(svg, top);
    const double bar_width = (x_of(kernel.warp_size) - x_of(0)) * 0.75;
    for (uint64_t threads = kernel.warp_size; threads <= largest_group; threads += kernel.warp_size) {
        if (const resources::Occupancy occupancy = require_occupancy(kernel, {threads}); occupancy.blocks != 0) {
            const double bar_height = chart_height * occupancy.percent / 100;
            const bool is_chosen = kernel.launch.threads == threads;
            svg.rectangle({x_of(threads) - bar_width / 2, top + chart_height - bar_height}, {bar_width, bar_height},
                          colour_of(occupancy.limited_by.front()), is_chosen ? "black" : "none");
            limits.insert(occupancy.limited_by.front());
        }
    }
    return top + chart_height + 2 * line_height;
}

}  // namespace

std::string occupancy_as_svg(const std::vector<resources::Kernel>& kernels) {
    constexpr size_t most_panels = 12;
    constexpr double letter_width = 7;
    Svg svg;
    std::set<Resource> limits;
    double top = 2.5 * line_height;
    for (size_t index = 0; index < std::min(kernels.size(), most_panels); ++index) {
        top = draw_panel(svg, kernels[index], top, limits);
    }
    if (kernels.size() > most_panels) {
        svg.text({chart_margin, top += line_height},
                 fmt::format("and {} more; choose with --kernel, --target or --sort",
                             with_commas(kernels.size() - most_panels)));
    }

    svg.text({chart_margin, line_height},
             "Occupancy against threads in a block. A size with no bar does not launch. The colour is the limit:");
    double left = chart_margin;
    for (const Resource resource : limits) {
        svg.rectangle({left, 2 * line_height - 10}, {12, 12}, colour_of(resource));
        svg.text({left + line_height, 2 * line_height}, words_for(resource));
        left += 2 * line_height + letter_width * static_cast<double>(words_for(resource).size());
    }
    return svg.finish({chart_width + 1.5 * chart_margin, top + line_height / 2});
}

}  // namespace assay
