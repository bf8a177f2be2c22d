#include "model/nvidia/wide_cells.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <mutex>
#include <optional>

#include "model/core/atomic_cell.hpp"

namespace assay::model::nvidia {
namespace {

using WideCell = std::array<uint32_t, wide_cell_bytes / sizeof(uint32_t)>;

/// Only accesses of the whole cell take turns. The memory model promises nothing between accesses of different sizes.
std::mutex& lock_of(const std::byte* cell) {
    static auto& locks = *new std::array<std::mutex, 251>;  // Streams may outlive statics.
    return locks[reinterpret_cast<uintptr_t>(cell) / wide_cell_bytes % locks.size()];
}

WideCell read_cell(std::byte* memory) {
    return std::bit_cast<WideCell>(
        std::array{load_acquiring<uint64_t>(memory), load_acquiring<uint64_t>(memory + sizeof(uint64_t))});
}

void write_cell(std::byte* memory, WideCell cell) {
    const auto [low, high] = std::bit_cast<std::array<uint64_t, 2>>(cell);
    store_releasing(memory, low);
    store_releasing(memory + sizeof(uint64_t), high);
}

WideCell held_in(const Batch& batch, const std::vector<WordTerm>& words, size_t lane) {
    WideCell cell{};
    std::ranges::transform(words, cell.begin(), [&](Word word) { return batch[word][lane]; });
    return cell;
}

}  // namespace

std::vector<WordTerm> add_wide_access(StepBuilder& builder, Space space, Wide address, Access access,
                                      const WideChange& change) {
    std::vector<WordTerm> old_words(WideCell().size());
    std::ranges::generate(old_words, [&] { return builder.temporary(); });
    builder.add([=](Batch& batch) {
        std::optional<uint64_t> first_address;
        bool has_changed = false;
        batch.for_each_lane([&](size_t lane) {
            std::byte* const memory = batch.memory().reach(space, lane, batch[address][lane], wide_cell_bytes, access);
            const std::lock_guard lock(lock_of(memory));
            const WideCell old = read_cell(memory);
            if (!change.replacement.empty() &&
                (change.expected.empty() || old == held_in(batch, change.expected, lane))) {
                has_changed |= old != held_in(batch, change.replacement, lane);
                write_cell(memory, held_in(batch, change.replacement, lane));
            }
            for (size_t part = 0; part < old.size(); ++part) {
                batch[old_words[part]][lane] = old[part];
            }
            first_address = first_address.value_or(batch[address][lane]);
        });
        if (has_changed) {
            batch.memory().note_change(space == Space::generic ? Space::global : space);
        } else if (access != Access::write && first_address) {
            batch.note_strong_read(*first_address);
        }
    });
    return old_words;
}

}  // namespace assay::model::nvidia
