#include "lang/spirv/run_rows.hpp"

#include <deque>

#include "lang/spirv/snippet.hpp"
#include "number/columns.hpp"
#include "support/bits.hpp"

namespace assay::spirv {
namespace {

class ShaderLaunch {
public:
    ShaderLaunch(Launch launch, size_t first_row) : launch_(std::move(launch)), first_row_(first_row) {}

    void bind_in_order(const Rows& inputs, Rows& outputs) {
        for (size_t column = 0; column < inputs.columns().size(); ++column) {
            launch_.add_buffer({part_of(const_cast<Rows&>(inputs), column), Buffer::Use::input, true});
        }
        for (size_t column = 0; column < outputs.columns().size(); ++column) {
            launch_.add_buffer({part_of(outputs, column), Buffer::Use::output, true});
        }
    }

    /// A user's module may write any buffer, and leave any as it was. Those that are no input start as zeros.
    void bind_by_name(const ParsedSnippet& snippet, const Rows& inputs, Rows& outputs) {
        for (const ParsedSnippet::Variable& variable : snippet.variables) {
            const std::optional<size_t> output = find_column(outputs.columns(), variable.column.name);
            const std::span bytes = output
                                        ? part_of(outputs, *output)
                                        : std::span(spare_.emplace_back(rows() * info(variable.column.type).bytes()));
            std::ranges::fill(bytes, std::byte{0});
            if (const std::optional<size_t> input = find_column(snippet.inputs, variable.column.name)) {
                std::ranges::copy(part_of(const_cast<Rows&>(inputs), *input), bytes.begin());
            }
            launch_.arguments.resize(variable.binding * sizeof(uint64_t));
            launch_.add_buffer({bytes});
        }
    }

    [[nodiscard]] const Launch& launch() const { return launch_; }

private:
    [[nodiscard]] size_t rows() const { return size_t{launch_.grid.x} * launch_.group.x; }

    [[nodiscard]] std::span<std::byte> part_of(Rows& table, size_t column) const {
        const size_t width = info(table.columns()[column].type).bytes();
        return {table.bytes(column).data() + first_row_ * width, rows() * width};
    }

    Launch launch_;
    size_t first_row_;
    std::deque<std::vector<std::byte>> spare_;
};

}  // namespace

void run_rows(const Probe& probe, const SnippetKernel& kernel, const Rows& inputs, Rows& outputs) {
    constexpr size_t most_groups = 65535;  // What every device allows.
    constexpr size_t most_rows = size_t{1} << 20;
    const ParsedSnippet& snippet = parsed(probe.snippet());
    const uint32_t group_size = snippet.group_size != 0 ? snippet.group_size : probe.options().group_size;
    const size_t groups_at_once = std::min(most_groups, most_rows / group_size);
    const size_t groups = inputs.padded_size() / group_size;
    for (size_t done = 0; done < groups; done += groups_at_once) {
        ShaderLaunch part(kernel.launch(std::min(groups_at_once, groups - done), group_size), done * group_size);
        snippet.form == ParsedSnippet::Form::module ? part.bind_by_name(snippet, inputs, outputs)
                                                    : part.bind_in_order(inputs, outputs);
        kernel.run(part.launch());
    }
}

}  // namespace assay::spirv
