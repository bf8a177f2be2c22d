#include "model/sass/banks.hpp"

#include <algorithm>
#include <array>

#include <bit>
#include "model/nvidia/hopper.hpp"
#include "number/lane_float.hpp"
#include "support/float_environment.hpp"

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
constexpr size_t workspace_offset = 0x44;  // Its high word first.
constexpr size_t end_of_reserved_use_offset = 0x68;
constexpr size_t multiprocessors_offset = 0x10c;
constexpr size_t is_cooperative_offset = 0x110;
constexpr size_t reserved_shared_bytes_offset = 0x114;
constexpr size_t needed_shared_bytes_offset = 0x13c;
constexpr size_t has_clusters_offset = 0x140;
constexpr size_t groups_in_cluster_offset = 0x188;
constexpr size_t alias_fence_flags_offset = 0x18c;
constexpr size_t descriptor_offset = 0x208;

/// Calls `put(offset, value)` for each field.
template <typename Put>
void for_each_field(const LaunchShape& shape, uint64_t shared_bytes, uint32_t local_bytes, const Put& put) {
    const MemoryRules& rules = nvidia::memory_rules;
    const Dim3 cluster = shape.grouping.cluster.value_or(Dim3{});
    const auto inverse = [](uint32_t side) { return 1 / static_cast<float>(side); };
    put(group_size_offset, shape.group);
    put(grid_size_offset, shape.grid);
    put(shared_window_offset, rules.window(Space::shared));
    put(local_window_offset, rules.window(Space::local) - (top_of_stack - local_bytes));
    put(stack_offset, top_of_stack);
    put(dynamic_shared_bytes_offset, shape.shared_bytes);
    put(constant_window_offset, rules.window(Space::constant));
    put(workspace_offset, std::rotl(shape.grouping.is_cooperative ? nvidia::workspace_address : 0, 32));
    put(end_of_reserved_use_offset, nvidia::end_of_reserved_use);
    put(reserved_scratch_offset, uint32_t{0});
    put(multiprocessors_offset, nvidia::multiprocessors);
    put(is_cooperative_offset, uint32_t{shape.grouping.is_cooperative});
    put(reserved_shared_bytes_offset, uint32_t{nvidia::first_shared_address});
    put(needed_shared_bytes_offset, static_cast<uint32_t>(nvidia::first_shared_address + shared_bytes));
    put(has_clusters_offset, uint32_t{shape.grouping.cluster.has_value()});
    put(cluster_size_offset, cluster);
    put(inverse_cluster_size_offset, std::array{inverse(cluster.x), inverse(cluster.y), inverse(cluster.z)});
    put(clusters_offset, Dim3{shape.grid.x / cluster.x, shape.grid.y / cluster.y, shape.grid.z / cluster.z});
    put(groups_in_cluster_offset, static_cast<uint32_t>(cluster.count()));
    put(alias_fence_flags_offset, uint32_t{0});
    put(parameter_window_offset, rules.window(Space::parameter) + first_argument_offset);
    put(descriptor_offset, uint64_t{0});
}

}  // namespace

std::vector<std::byte> launch_constants(const LaunchShape& shape, uint64_t shared_bytes, uint32_t local_bytes,
                                        std::span<const std::byte> arguments) {
    const DefaultFloatEnvironment environment;
    // Code may read a whole word where the last argument is a byte.
    std::vector<std::byte> bank(round_up(first_argument_offset + arguments.size(), sizeof(uint64_t)));
    for_each_field(shape, shared_bytes, local_bytes, [&](size_t offset, auto value) { store(&bank[offset], value); });
    std::ranges::copy(arguments, bank.begin() + first_argument_offset);
    return bank;
}

bool is_known_launch_constant(uint64_t offset) {
    bool is_known = offset >= first_argument_offset;
    for_each_field({}, 0, 0, [&](size_t first, auto value) { is_known |= offset - first < sizeof value; });
    return is_known;
}

}  // namespace assay::model::sm90
