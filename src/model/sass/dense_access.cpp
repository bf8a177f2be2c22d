#include "model/sass/dense_access.hpp"

#include <array>
#include <optional>

#include "model/core/shortcuts.hpp"
#include "model/sass/linear_sums.hpp"

namespace assay::model::sm90 {
namespace {

template <size_t count>
bool access_words_at_once(Batch& batch, Access access, Linear address, const std::vector<Word>& data) {
    constexpr size_t bytes = count * sizeof(uint32_t);
    const bool is_dense = batch.threads_per_group() == batch.lanes_per_group() && address.per_thread == bytes &&
                          (batch.groups() == 1 || address.per_group == bytes * batch.threads_per_group());
    std::byte* const memory = is_dense && address.base % bytes == 0
                                  ? batch.memory().reach_at_once(0, batch.lanes(), address.base, bytes, access)
                                  : nullptr;
    if (memory == nullptr) {
        return false;
    }
    std::array<uint32_t*, count> registers{};
    for (size_t part = 0; part < count; ++part) {
        access == Access::read ? batch.will_write(data[part].slot(), false) : batch.spell_out(data[part].slot());
        registers[part] = batch[data[part]];
    }
    const auto read = [](std::array<uint32_t*, count> to, const std::byte* from, size_t warps) {
        ASSAY_INDEPENDENT_LANES
        for (size_t lane = 0; lane < warps * warp_size; ++lane) {
            [&]<size_t... part>(std::index_sequence<part...>) {
                ((to[part][lane] = load<uint32_t>(from + lane * bytes + part * sizeof(uint32_t))), ...);
            }
            (std::make_index_sequence<count>());
        }
    };
    const auto write = [](std::array<uint32_t*, count> from, std::byte* to, size_t warps) {
        ASSAY_INDEPENDENT_LANES
        for (size_t lane = 0; lane < warps * warp_size; ++lane) {
            [&]<size_t... part>(std::index_sequence<part...>) {
                (store(to + lane * bytes + part * sizeof(uint32_t), from[part][lane]), ...);
            }
            (std::make_index_sequence<count>());
        }
    };
    if (access == Access::read) {
        vectorised(read, registers, memory, batch.lanes() / warp_size);
    } else {
        vectorised(write, registers, memory, batch.lanes() / warp_size);
    }
    return true;
}

}  // namespace

void add_access_shortcut(Builder& builder, Access access, size_t bytes, const Operand& address,
                         std::vector<Word> data) {
    const std::vector<WordTerm> halves = builder.raw_run({.number = address.number}, 2);
    const Slot joined = builder.registers.linear_address;
    Step& step = builder.step();
    if (data.size() == 1) {
        model::add_access_shortcut(step, Space::global, access, bytes, {joined}, data.front().slot());
    } else {
        const auto access_at_once = data.size() == 2 ? access_words_at_once<2> : access_words_at_once<4>;
        step.shortcut = [=, data = std::move(data)](Batch& batch) {
            return access_at_once(batch, access, *batch.linear(joined), data);
        };
    }
    step.shortcut = [low = Word(halves[0]), high = Word(halves[1]), offset = address.value, joined,
                     access_at_once = std::move(step.shortcut)](Batch& batch) {
        const std::optional<Linear> where = linear_pair(batch, low, high);
        if (where) {
            batch.set_linear(joined, {where->base + offset, where->per_thread, where->per_group});
        }
        return where && access_at_once(batch);
    };
}

}  // namespace assay::model::sm90
