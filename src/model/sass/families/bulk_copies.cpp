#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/bulk/copies.hpp"
#include "model/sass/families/addresses.hpp"
#include "model/sass/families/families.hpp"

namespace assay::model::sm90 {
namespace {

/// The uniform registers that an operand such as [UR4] starts.
Operand block_at(const Builder& builder, size_t number) {
    return {.kind = Operand::Kind::uniform, .number = builder.operand(number).uniform};
}

/// A warp does it once, however many of its threads are here.
template <typename Copy>
void add_for_each_warp(Builder& builder, Copy copy) {
    builder.add([copy](Batch& batch) {
        batch.for_each_warp([&](size_t first, uint32_t lanes) { copy(batch, first + std::countr_zero(lanes)); });
    });
}

/// A field of the table may stand for several modifiers.
bool has_part(const Builder& builder, std::string_view modifier) {
    return builder.instruction.name().find(modifier) != std::string::npos;
}

/// The mbarrier's address follows the target's. The high half of the third operand has the ranks for a multicast.
struct DeliveryRegisters {
    std::vector<WordTerm> addresses;
    std::optional<Word> ranks;

    explicit DeliveryRegisters(Builder& builder) : addresses(builder.raw_run(block_at(builder, 0), 2)) {
        if (has_part(builder, "MULTICAST")) {
            ranks = op::extract(builder.raw(2), 16, 16);
        }
    }

    [[nodiscard]] bulk::Delivery in(const Batch& batch, size_t lane) const {
        return {batch[addresses[0]][lane], batch[addresses[1]][lane],
                ranks ? std::optional(batch[*ranks][lane]) : std::nullopt};
    }
};

bulk::Reduction reduction_of(const Builder& builder) {
    using enum ValueType;
    return {update_of(builder), builder.choose<ValueType>({{"S32", s32},
                                                           {"64", u64},
                                                           {"U64", u64},
                                                           {"S64", s64},
                                                           {"F16", f16},
                                                           {"BF16", bf16},
                                                           {"F32", f32},
                                                           {"F64", f64}},
                                                          u32)};
}

/// The first modifiers are the spaces of the target and the source. The low half of the third operand is the size, in
/// units of 16 bytes.
void define_run_copy(Builder& builder) {
    const Word pieces = op::extract(builder.raw(2), 0, 16);
    const auto reduction =
        builder.instruction.operation == "BLKRED" ? std::optional(reduction_of(builder)) : std::nullopt;
    builder.step().needs_turn = reduction.has_value();
    if (builder.instruction.modifiers[0] == "G") {
        const Wide global = builder.raw_pair(block_at(builder, 0));
        const Word shared = builder.raw(block_at(builder, 1));
        return add_for_each_warp(builder, [=](Batch& batch, size_t lane) {
            bulk::store_run(batch, lane, batch[global][lane], batch[shared][lane],
                            batch[pieces][lane] * bulk::piece_bytes, reduction);
        });
    }
    const DeliveryRegisters to(builder);
    const bool loads = builder.instruction.modifiers[1] == "G";
    const Wide from =
        loads ? builder.raw_pair(block_at(builder, 1)) : op::resize<uint64_t>(builder.raw(block_at(builder, 1)));
    add_for_each_warp(builder, [=](Batch& batch, size_t lane) {
        const uint32_t bytes = batch[pieces][lane] * bulk::piece_bytes;
        if (loads) {
            bulk::load_run(batch, lane, to.in(batch, lane), batch[from][lane], bytes);
        } else {
            bulk::pass_run(batch, lane, to.in(batch, lane), batch[from][lane], bytes, reduction);
        }
    });
}

/// The coordinates follow the addresses in shared memory. The low half of a load's third operand has im2col's offsets.
class BoxRegisters {
public:
    BoxRegisters(Builder& builder, bool loads)
        : map_(builder.raw_pair(block_at(builder, 1))),
          is_im2col_(has_part(builder, "IM2COL")),
          offsets_(loads && is_im2col_ ? builder.raw(2) : builder.constant(0)) {
        const unsigned rank = builder.instruction.modifiers[0].front() - '0';
        for (unsigned index = 0; index < rank; ++index) {
            corner_.push_back(builder.raw(block_at(builder, 0), (loads ? 2 : 1) + index));
        }
    }

    [[nodiscard]] bulk::Box in(const Batch& batch, size_t lane) const {
        bulk::Box box{.map = batch[map_][lane], .rank = corner_.size(), .is_im2col = is_im2col_};
        std::ranges::transform(corner_, box.corner.begin(),
                               [&](Word word) { return static_cast<int32_t>(batch[word][lane]); });
        for (size_t axis = 0; axis + 2 < box.rank; ++axis) {
            const unsigned bits = StoredTensorMap::corner_bits(box.rank);
            box.offsets[axis] = bit_field(batch[offsets_][lane], axis * bits, bits);
        }
        return box;
    }

private:
    Wide map_;
    bool is_im2col_;
    Word offsets_;
    std::vector<Word> corner_;
};

void define_box_load(Builder& builder) {
    add_for_each_warp(builder,
                      [to = DeliveryRegisters(builder), box = BoxRegisters(builder, true)](Batch& batch, size_t lane) {
                          bulk::load_box(batch, lane, to.in(batch, lane), box.in(batch, lane));
                      });
}

void define_box_store(Builder& builder) {
    const auto update = builder.instruction.operation == "TMAREDG" ? std::optional(update_of(builder)) : std::nullopt;
    const Word shared = builder.raw(block_at(builder, 0));
    builder.step().needs_turn = update.has_value();
    add_for_each_warp(builder, [=, box = BoxRegisters(builder, false)](Batch& batch, size_t lane) {
        bulk::store_box(batch, lane, box.in(batch, lane), batch[shared][lane], update);
    });
}

/// The pair of registers in its brackets has the addresses of the target and of the mbarrier.
void define_asynchronous_store(Builder& builder) {
    const std::vector<WordTerm> addresses = builder.raw_run({.number = builder.operand(0).number}, 2);
    const std::vector<WordTerm> words = builder.raw_run(builder.operand(1), access_bytes(builder) / sizeof(uint32_t));
    const auto reduction =
        builder.instruction.operation == "REDAS" ? std::optional(reduction_of(builder)) : std::nullopt;
    builder.add([=](Batch& batch) {
        batch.for_each_lane([&](size_t lane) {
            std::array<uint32_t, 4> value{};
            std::ranges::transform(words, value.begin(), [&](Word word) { return batch[word][lane]; });
            bulk::pass_value(batch, lane, {batch[addresses[0]][lane], batch[addresses[1]][lane]},
                             std::as_bytes(std::span(value).first(words.size())), reduction);
        });
    });
}

/// The model has no caches, and its copies finish at once.
void define_copy_hint(Builder& /*builder*/) {}

/// The checks for hazards look at the map's address.
void define_map_control(Builder& builder) {
    if (builder.has("IV")) {
        builder.raw_run(block_at(builder, 0), 2);
    }
}

}  // namespace

Definitions bulk_copy_instructions() {
    static constexpr Definition all[] = {
        {"BLKCP", define_run_copy},           {"BLKRED", define_run_copy},      {"TMALDG", define_box_load},
        {"TMASTG", define_box_store},         {"TMAREDG", define_box_store},    {"STAS", define_asynchronous_store},
        {"REDAS", define_asynchronous_store}, {"BLKPF", define_copy_hint},      {"TMAPF", define_copy_hint},
        {"TMACCTL", define_map_control},      {"TMACMDFLUSH", define_copy_hint}};
    return all;
}

}  // namespace assay::model::sm90
