#include "model/sass/banks.hpp"

#include <algorithm>
#include <array>

#include "model/nvidia/hopper.hpp"
#include "number/lane_float.hpp"

namespace assay::model::sm90 {
namespace {

// Each is three words, for x, y and z.
constexpr size_t group_size_offset = 0;
constexpr size_t grid_size_offset = 0xc;
constexpr size_t cluster_size_offset = 0x144;
constexpr size_t inverse_cluster_size_offset = 0x150;
constexpr size_t clusters_offset = 0x15c;

// Each is the generic address of that space's address 0, or of the first argument.
constexpr size_t shared_window_offset = 0x18;
constexpr size_t local_window_offset = 0x20;
constexpr size_t constant_window_offset = 0xd0;
constexpr size_t parameter_window_offset = 0x198;

constexpr size_t stack_offset = 0x28;
constexpr size_t dynamic_shared_bytes_offset = 0x2c;
constexpr size_t has_clusters_offset = 0x140;
constexpr size_t groups_in_cluster_offset = 0x188;
constexpr size_t descriptor_offset = 0x208;

/// Calls `put(offset, value)` for each field.
template <typename Put>
void for_each_field(const LaunchShape& shape, uint32_t local_bytes, const Put& put) {
    const MemoryRules& rules = nvidia::memory_rules;
    put(group_size_offset, shape.group);
    put(grid_size_offset, shape.grid);
    put(shared_window_offset, rules.window(Space::shared));
    put(local_window_offset, rules.window(Space::local) - (top_of_stack - local_bytes));
    put(stack_offset, top_of_stack);
    put(dynamic_shared_bytes_offset, shape.shared_bytes);
    put(constant_window_offset, rules.window(Space::constant));
    put(has_clusters_offset, uint32_t{0});
    put(cluster_size_offset, Dim3{});
    put(inverse_cluster_size_offset, std::array{1.0F, 1.0F, 1.0F});
    put(clusters_offset, shape.grid);
    put(groups_in_cluster_offset, uint32_t{1});
    put(parameter_window_offset, rules.window(Space::parameter) + first_argument_offset);
    put(descriptor_offset, uint64_t{0});
}

}  // namespace

std::vector<std::byte> launch_constants(const KernelCall& call, uint32_t local_bytes) {
    // Code may read a whole word where the last argument is a byte.
    std::vector<std::byte> bank(round_up(first_argument_offset + call.arguments.size(), sizeof(uint64_t)));
    for_each_field(call.shape, local_bytes, [&](size_t offset, auto value) { store(&bank[offset], value); });
    std::ranges::copy(call.arguments, bank.begin() + first_argument_offset);
    return bank;
}

bool is_known_launch_constant(uint64_t offset) {
    bool is_known = offset >= first_argument_offset;
    for_each_field({}, 0, [&](size_t first, auto value) { is_known |= offset - first < sizeof value; });
    return is_known;
}

}  // namespace assay::model::sm90
