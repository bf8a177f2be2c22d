#include "model/core/shortcuts.hpp"

#include <type_traits>
#include <utility>

#include "model/core/batch.hpp"
#include "support/bits.hpp"

namespace assay::model {
namespace {

Linear operator+(Linear a, Linear b) {
    return {a.base + b.base, a.per_thread + b.per_thread, a.per_group + b.per_group};
}

Linear operator*(Linear a, uint64_t factor) {
    return {a.base * factor, a.per_thread * factor, a.per_group * factor};
}

/// Returns whether it is linear. A 32-bit value stays so in 64 bits only if it does not wrap in any lane.
[[gnu::always_inline]] inline bool read_linear(Linear& value, const LinearSource& source, const Batch& batch,
                                               bool as_wide) {
    const Linear* const held = batch.linear(source.slot);
    if (held == nullptr) {
        return false;
    }
    const bool extends = as_wide && !source.slot.is_wide;
    const uint64_t kept = extends ? UINT32_MAX : UINT64_MAX;
    value = {(held->base + source.offset) & kept, held->per_thread & kept, held->per_group & kept};
    const uint64_t largest =
        value.base + value.per_thread * (batch.threads_per_group() - 1) + value.per_group * (batch.groups() - 1);
    return !extends || largest <= (source.is_signed ? INT32_MAX : UINT32_MAX);
}

/// The host's address of the first of `size`-byte elements, one for each lane in turn, or null.
std::byte* consecutive(Batch& batch, const Linear& address, size_t size, Access access) {
    const bool is_dense = batch.threads_per_group() == batch.lanes_per_group() && address.per_thread == size &&
                          (batch.groups() == 1 || address.per_group == size * batch.threads_per_group());
    return is_dense && address.base % size == 0
               ? batch.memory().reach_at_once(0, batch.lanes(), address.base, size, access)
               : nullptr;
}

template <typename To, typename From>
void copy_lanes(void* to, const void* from, size_t lanes) {
    const auto loop = [](std::byte* out, const std::byte* in, size_t warps) {
        ASSAY_INDEPENDENT_LANES
        for (size_t lane = 0; lane < warps * warp_size; ++lane) {
            store(out + lane * sizeof(To), static_cast<To>(load<From>(in + lane * sizeof(From))));
        }
    };
    vectorised(loop, static_cast<std::byte*>(to), static_cast<const std::byte*>(from), lanes / warp_size);
}

template <typename Stored>
bool access_at_once(Batch& batch, Space space, Access access, const Linear& where, Slot slot) {
    using Held = std::conditional_t<sizeof(Stored) == sizeof(uint64_t), uint64_t, uint32_t>;
    if (access == Access::read && where.is_uniform()) {
        batch.set_linear(slot, {load<Stored>(batch.memory().reach(space, 0, where.base, sizeof(Stored), access))});
        return true;
    }
    std::byte* memory = space == Space::global ? consecutive(batch, where, sizeof(Stored), access) : nullptr;
    if (memory == nullptr) {
        return false;
    }
    Held* const data = batch[Lanes<Held>{slot.index}];
    if (access == Access::read) {
        batch.will_write(slot, false);
        copy_lanes<Held, Stored>(data, memory, batch.lanes());
    } else {
        batch.spell_out(slot);
        copy_lanes<Stored, Held>(memory, data, batch.lanes());
    }
    return true;
}

}  // namespace

void add_arithmetic_shortcut(Step& step, LinearOperation operation, Slot result, std::vector<LinearSource> sources) {
    step.shortcut = [operation, result, sources = std::move(sources)](Batch& batch) {
        const auto read = [&](Linear & value, size_t index) __attribute__((always_inline)) {
            return index >= sources.size() || read_linear(value, sources[index], batch, result.is_wide);
        };
        Linear a;
        Linear b;
        Linear c;
        if (!read(a, 0) || !read(b, 1) || !read(c, 2)) {
            return false;
        }
        if (operation != LinearOperation::multiply_add) {
            batch.set_linear(result, operation == LinearOperation::copy ? a : a + b);
        } else if (a.is_uniform() || b.is_uniform()) {
            batch.set_linear(result, (b.is_uniform() ? a * b.base : b * a.base) + c);
        } else {
            return false;
        }
        return true;
    };
}

void add_access_shortcut(Step& step, Space space, Access access, size_t bytes, LinearSource address, Slot data) {
    with_word_type(bytes, [&]<typename Stored>(Stored) {
        step.shortcut = [=](Batch& batch) {
            Linear where;
            return read_linear(where, address, batch, true) &&
                   access_at_once<Stored>(batch, space, access, where, data);
        };
    });
}

}  // namespace assay::model
