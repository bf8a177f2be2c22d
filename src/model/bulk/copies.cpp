#include "model/bulk/copies.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <vector>

#include "model/nvidia/hopper.hpp"
#include "model/nvidia/mbarrier.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::model::bulk {
namespace {

std::span<std::byte> reach(Batch& batch, size_t lane, Space space, uint64_t address, size_t bytes, Access access,
                           size_t alignment = piece_bytes) {
    return {batch.memory().reach(space, lane, address, bytes, access, alignment), bytes};
}

void write_to(Batch& batch, size_t lane, Space space, uint64_t address, std::span<const std::byte> source,
              std::optional<Reduction> reduction) {
    const size_t alignment = std::min<size_t>(source.size(), piece_bytes);
    std::byte* const target = reach(batch, lane, space, address, source.size(),
                                    reduction ? Access::update : Access::write, std::bit_floor(alignment))
                                  .data();
    if (reduction) {
        reduce(batch, *reduction, space, address, target, source);
    } else {
        std::memmove(target, source.data(), source.size());
    }
}

/// Calls `write(address)` for each group that gets the bytes.
template <typename Write>
void deliver(Batch& batch, size_t lane, Delivery to, uint64_t bytes, const Write& write) {
    constexpr unsigned rank_bit = nvidia::memory_rules.rank_bit;
    const auto deliver_at = [&](uint64_t address, uint64_t mbarrier) {
        write(address);
        nvidia::change_mbarrier(batch, lane, Space::cluster, mbarrier, {.transactions = -static_cast<int64_t>(bytes)});
    };
    if (!to.ranks) {
        if (bit_field(to.address ^ to.mbarrier, rank_bit, 8) != 0) {
            fault("{} writes to shared address {:#x}, and its mbarrier at {:#x} is in another group",
                  batch.describe(lane), to.address, to.mbarrier);
        }
        return deliver_at(to.address, to.mbarrier);
    }
    if (const uint64_t groups = batch.launch().cluster().count(); *to.ranks >> groups != 0) {
        fault("{} sends to the groups {:#x}, and its cluster has only {}", batch.describe(lane), *to.ranks,
              counted(groups, "group"));
    }
    for (uint32_t rest = *to.ranks; rest != 0; rest &= rest - 1) {
        const uint64_t start = uint64_t{static_cast<unsigned>(std::countr_zero(rest))} << rank_bit;
        deliver_at(start + bit_field(to.address, 0, rank_bit), start + bit_field(to.mbarrier, 0, rank_bit));
    }
}

void require_whole_pieces(const Batch& batch, size_t lane, uint32_t bytes) {
    if (bytes % piece_bytes != 0) {
        fail(Status::misaligned_address, "{} copies {}, which is misaligned: the size must be a multiple of {}",
             batch.describe(lane), counted(bytes, "byte"), piece_bytes);
    }
}

/// Checks where the box starts and ends, so that a box too large for shared memory costs no time.
void require_room(Batch& batch, size_t lane, Space space, uint64_t start, const BoxRows& rows) {
    constexpr size_t alignment = 128;
    if (start % alignment != 0) {
        fail(Status::misaligned_address,
             "{} has a box at shared address {:#x}, which is misaligned; make it a multiple of {}",
             batch.describe(lane), start, alignment);
    }
    if (const uint64_t bytes = rows.count() * rows.map().row_bytes(); bytes > batch.launch().shared_bytes) {
        reach(batch, lane, space, start, bytes, Access::read);
    }
}

/// To nearest even, with one NaN for all.
void round_to_tf32(std::span<std::byte> floats) {
    constexpr unsigned dropped_bits = 13;
    constexpr uint32_t nan = 0x7fffe000;
    for (size_t offset = 0; offset < floats.size(); offset += sizeof(uint32_t)) {
        const auto bits = load<uint32_t>(&floats[offset]);
        const uint32_t raised = bits + low_bits(dropped_bits - 1) + bit_field(bits, dropped_bits, 1);
        store(&floats[offset], f32_format.is_nan(bits) ? nan : raised >> dropped_bits << dropped_bits);
    }
}

std::vector<std::byte> gather(Batch& batch, size_t lane, BoxRows& rows) {
    constexpr uint16_t half_of_nan = 0x7ff7;  // Repeated, it is a NaN in every format.
    const size_t row_bytes = rows.map().row_bytes();
    std::vector<std::byte> all(rows.count() * row_bytes);
    for (size_t offset = 0; rows.map().fills_with_nan && offset < all.size(); offset += sizeof half_of_nan) {
        store(&all[offset], half_of_nan);
    }
    for (uint64_t row = 0; row < rows.count(); ++row) {
        const BoxRows::Inside inside = rows.next();
        const std::span<std::byte> target = std::span(all).subspan(row * row_bytes + inside.first, inside.bytes);
        if (inside.bytes != 0) {
            std::ranges::copy(reach(batch, lane, Space::global, inside.address, inside.bytes, Access::read),
                              target.begin());
        }
        if (rows.map().rounds_to_tf32) {
            round_to_tf32(target);
        }
    }
    return all;
}

/// The rest of its last piece is written too, as far as the allocation has it: a chip's has room to spare.
size_t bytes_stored(const Batch& batch, BoxRows::Inside inside, size_t element_bytes) {
    const Region* const region = batch.launch().find_global(inside.address);
    size_t bytes = round_up(inside.bytes, piece_bytes);
    while (bytes > inside.bytes && region != nullptr && !region->holds(inside.address, bytes)) {
        bytes -= element_bytes;
    }
    return bytes;
}

}  // namespace

void load_run(Batch& batch, size_t lane, Delivery to, uint64_t global, uint32_t bytes) {
    require_whole_pieces(batch, lane, bytes);
    if (bytes != 0) {
        const std::span<const std::byte> source = reach(batch, lane, Space::global, global, bytes, Access::read);
        deliver(batch, lane, to, bytes,
                [&](uint64_t address) { write_to(batch, lane, Space::cluster, address, source, {}); });
    }
}

void store_run(Batch& batch, size_t lane, uint64_t global, uint64_t shared, uint32_t bytes,
               std::optional<Reduction> reduction) {
    require_whole_pieces(batch, lane, bytes);
    if (bytes != 0) {
        write_to(batch, lane, Space::global, global, reach(batch, lane, Space::shared, shared, bytes, Access::read),
                 reduction);
    }
}

void pass_run(Batch& batch, size_t lane, Delivery to, uint64_t shared, uint32_t bytes,
              std::optional<Reduction> reduction) {
    require_whole_pieces(batch, lane, bytes);
    if (bytes != 0) {
        pass_value(batch, lane, to, reach(batch, lane, Space::shared, shared, bytes, Access::read), reduction);
    }
}

void pass_value(Batch& batch, size_t lane, Delivery to, std::span<const std::byte> value,
                std::optional<Reduction> reduction) {
    if (reduction && info(reduction->type).kind == ValueKind::floating) {
        fail(Status::illegal_instruction, "the chip reduces only integers in shared memory");
    }
    deliver(batch, lane, to, value.size(),
            [&](uint64_t address) { write_to(batch, lane, Space::cluster, address, value, reduction); });
}

void load_box(Batch& batch, size_t lane, Delivery to, const Box& box) {
    BoxRows rows(batch, lane, box, Access::read);
    require_room(batch, lane, Space::cluster, to.address, rows);
    const std::vector<std::byte> elements = gather(batch, lane, rows);
    deliver(batch, lane, to, elements.size(), [&](uint64_t start) {
        const std::byte* piece = elements.data();
        for (uint64_t row = 0; row < rows.count(); ++row) {
            for (size_t offset = 0; offset < rows.map().row_bytes(); offset += piece_bytes, piece += piece_bytes) {
                const uint64_t address = rows.shared_address(start, row, offset);
                std::memcpy(batch.memory().reach(Space::cluster, lane, address, piece_bytes, Access::write), piece,
                            piece_bytes);
            }
        }
    });
}

void store_box(Batch& batch, size_t lane, const Box& box, uint64_t shared, std::optional<op::Update> update) {
    BoxRows rows(batch, lane, box, Access::write);
    require_room(batch, lane, Space::shared, shared, rows);
    const TensorMap& map = rows.map();
    const auto reduction = update ? std::optional(Reduction{*update, map.type, map.flushes_sums}) : std::nullopt;
    if (reduction) {
        require_offered(*reduction);  // Even if the box lies outside the tensor.
    }
    std::vector<std::byte> elements(map.row_bytes());
    for (uint64_t row = 0; row < rows.count(); ++row) {
        const BoxRows::Inside inside = rows.next();
        for (size_t offset = 0; offset < inside.bytes; offset += piece_bytes) {
            const uint64_t address = rows.shared_address(shared, row, offset);
            std::memcpy(&elements[offset],
                        batch.memory().reach(Space::shared, lane, address, piece_bytes, Access::read), piece_bytes);
        }
        if (inside.bytes != 0) {
            const size_t bytes = bytes_stored(batch, inside, info(map.type).bytes());
            write_to(batch, lane, Space::global, inside.address, std::span(elements).first(bytes), reduction);
        }
    }
}

}  // namespace assay::model::bulk
