#include <bit>
#include <optional>
#include <vector>

#include "model/bulk/copies.hpp"
#include "model/sass/families/addresses.hpp"
#include "model/sass/families/families.hpp"
#include "model/sass/memory_barrier.hpp"

namespace assay::model::sm90 {
namespace {

/// The uniform registers that an operand such as [UR4] starts.
Operand block_at(const Builder& builder, size_t number) {
    return {.kind = Operand::Kind::uniform, .number = builder.operand(number).uniform};
}

/// A warp does it once, however many of its threads are here.
template <typename Copy>
void add_for_each_warp(Builder& builder, Copy copy) {
    if (builder.has("MULTICAST") || builder.has("IM2COL")) {
        lacks(builder.has("IM2COL") ? "im2col" : "copies to other groups of a cluster");
    }
    builder.add([copy](Batch& batch) {
        batch.for_each_warp([&](size_t first, uint32_t lanes) { copy(batch, first + std::countr_zero(lanes)); });
    });
}

void complete_transactions(Batch& batch, size_t lane, uint32_t barrier, uint32_t bytes) {
    change_barrier(batch, lane, barrier, {.transactions = -int64_t{bytes}});
}

ValueType reduced_type(const Builder& builder) {
    using enum ValueType;
    return builder.choose<ValueType>(
        {{"S32", s32}, {"U64", u64}, {"S64", s64}, {"F16", f16}, {"BF16", bf16}, {"F32", f32}, {"F64", f64}}, u32);
}

/// The first modifiers are the spaces of the target and the source. The register after a shared target has the address
/// of its mbarrier. The low half of the last operand is the size, in units of 16 bytes.
void define_run_copy(Builder& builder) {
    const bool loads = builder.instruction.modifiers[0] == "S";
    if (loads && builder.instruction.modifiers[1] == "S") {
        lacks("copies to other groups of a cluster");
    }
    const Wide global = builder.raw_pair(block_at(builder, loads ? 1 : 0));
    const std::vector<WordTerm> shared = builder.raw_run(block_at(builder, loads ? 0 : 1), loads ? 2 : 1);
    const Word pieces = op::extract(builder.raw(2), 0, 16);
    const auto reduction = builder.instruction.operation == "BLKRED"
                               ? std::optional(bulk::Reduction{update_of(builder), reduced_type(builder)})
                               : std::nullopt;
    add_for_each_warp(builder, [=](Batch& batch, size_t lane) {
        const bulk::Run run{batch[global][lane], batch[shared[0]][lane], batch[pieces][lane] * 16};
        if (!loads) {
            return bulk::store_run(batch, lane, run, reduction);
        }
        bulk::load_run(batch, lane, run);
        complete_transactions(batch, lane, batch[shared[1]][lane], run.bytes);
    });
}

/// The first operand starts the shared address, for a load that of the mbarrier, and the coordinates.
void define_box_copy(Builder& builder) {
    const bool loads = builder.instruction.operation == "TMALDG";
    const unsigned addresses = loads ? 2 : 1;
    const unsigned rank = builder.instruction.modifiers[0].front() - '0';
    std::vector<Word> block;
    for (unsigned part = 0; part < addresses + rank; ++part) {
        block.push_back(builder.raw(block_at(builder, 0), part));
    }
    const Wide map = builder.raw_pair(block_at(builder, 1));
    const auto update = builder.instruction.operation == "TMAREDG" ? std::optional(update_of(builder)) : std::nullopt;
    add_for_each_warp(builder, [=](Batch& batch, size_t lane) {
        std::vector<int32_t> corner(rank);
        for (unsigned index = 0; index < rank; ++index) {
            corner[index] = static_cast<int32_t>(batch[block[addresses + index]][lane]);
        }
        const bulk::Box box{batch[map][lane], corner, batch[block[0]][lane]};
        if (loads) {
            complete_transactions(batch, lane, batch[block[1]][lane], bulk::load_box(batch, lane, box));
        } else {
            bulk::store_box(batch, lane, box, update);
        }
    });
}

/// The model has no caches, and its copies finish at once.
void define_copy_hint(Builder& /*builder*/) {}

}  // namespace

Definitions bulk_copy_instructions() {
    static constexpr Definition all[] = {
        {"BLKCP", define_run_copy},  {"BLKRED", define_run_copy},   {"TMALDG", define_box_copy},
        {"TMASTG", define_box_copy}, {"TMAREDG", define_box_copy},  {"BLKPF", define_copy_hint},
        {"TMAPF", define_copy_hint}, {"TMACCTL", define_copy_hint}, {"TMACMDFLUSH", define_copy_hint}};
    return all;
}

}  // namespace assay::model::sm90
