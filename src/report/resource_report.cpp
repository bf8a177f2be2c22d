#include "report/resource_report.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "report/table.hpp"
#include "support/text.hpp"

namespace assay {
namespace {

using resources::Amount;
using resources::Occupancy;

struct Cell {
    std::string_view heading;
    std::string text;
};

std::string text_of(Amount amount) {
    return amount ? std::to_string(*amount) : "";
}

std::string layout_of(const resources::Kernel& kernel) {
    std::string text;
    for (const Parameter& parameter : kernel.parameters) {
        text += fmt::format("{}{}:{}", text.empty() ? "" : " ", parameter.offset, parameter.bytes);
    }
    return text;
}

std::string limits_of(const Occupancy& occupancy) {
    std::vector<std::string> limits(occupancy.limited_by.size());
    std::ranges::transform(occupancy.limited_by, limits.begin(),
                           [](resources::Resource limit) { return words_for(limit); });
    return fmt::format("{}", fmt::join(limits, ", "));
}

std::string next_step_of(const Occupancy& occupancy) {
    if (!occupancy.next_step) {
        return "";
    }
    std::string text = fmt::format("{:.3g}%:", occupancy.next_step->percent);
    for (const Occupancy::Cut& cut : occupancy.next_step->cuts) {
        text +=
            fmt::format("{} {} {} to {}", text.ends_with(':') ? "" : ",", words_for(cut.resource), cut.from, cut.to);
    }
    return text;
}

std::vector<Cell> cells_of(const resources::Kernel& kernel, const KernelTableOptions& options) {
    const std::optional<Occupancy> occupancy = options.with_occupancy ? occupancy_of(kernel) : std::nullopt;
    const auto of_occupancy = [&](std::string (*text)(const Occupancy&)) { return occupancy ? text(*occupancy) : ""; };
    return {
        {"target", printable(kernel.target)},
        {"registers", text_of(kernel.registers)},
        {"scalar", text_of(kernel.scalar_registers)},
        {"shared", text_of(kernel.static_shared_bytes)},
        {"stack", text_of(kernel.stack_bytes) + (kernel.has_dynamic_stack ? "+" : "")},
        {"spills", kernel.spills ? text_of(kernel.spills) : "?"},
        {"barriers", text_of(kernel.barriers)},
        {"max threads", (kernel.required_threads ? "=" : "") + text_of(max_threads_of(kernel))},
        {"waves/SIMD", text_of(waves_per_simd_of(kernel))},
        {"threads", of_occupancy([](const Occupancy& found) { return text_of(found.threads); })},
        {"blocks", of_occupancy([](const Occupancy& found) { return fmt::format("{}/{}", found.blocks, found.unit); })},
        {"occupancy", of_occupancy([](const Occupancy& found) {
             return found.blocks == 0 ? "no launch" : fmt::format("{:.3g}%", found.percent);
         })},
        {"limit", of_occupancy(limits_of)},
        {"next step", of_occupancy(next_step_of)},
        {"parameters (offset:bytes)", options.with_parameters ? layout_of(kernel) : ""},
        {"file", options.with_files ? printable(kernel.file) : ""},
        {"kernel", printable(kernel.name)}};
}

}  // namespace

std::string words_for(resources::Resource resource) {
    std::string text(resource == resources::Resource::shared_bytes ? "shared memory" : name(resource));
    std::ranges::replace(text, '_', ' ');
    return text;
}

/// A column with nothing in it is left out.
std::string kernels_as_table(const std::vector<resources::Kernel>& kernels, const KernelTableOptions& options) {
    const std::vector<Cell> headings = cells_of({}, {});
    std::vector<bool> is_used(headings.size());
    for (const resources::Kernel& kernel : kernels) {
        const std::vector<Cell> cells = cells_of(kernel, options);
        for (size_t column = 0; column < cells.size(); ++column) {
            is_used[column] = is_used[column] || !cells[column].text.empty();
        }
    }
    TextTable table(2);
    const auto add_row = [&](const std::vector<Cell>& cells, bool is_header) {
        std::vector<std::string> row;
        for (size_t column = 0; column < cells.size(); ++column) {
            if (const Cell& cell = cells[column]; is_used[column]) {
                row.emplace_back(is_header ? cell.heading
                                           : std::string_view(cell.text.empty() ? "-" : cell.text.c_str()));
            }
        }
        table.add_row(std::move(row));
    };
    add_row(headings, true);
    for (const resources::Kernel& kernel : kernels) {
        add_row(cells_of(kernel, options), false);
    }
    return table.take();
}

}  // namespace assay
