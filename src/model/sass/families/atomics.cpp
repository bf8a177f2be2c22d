#include <algorithm>
#include <utility>
#include <vector>

#include "model/nvidia/accesses.hpp"
#include "model/nvidia/cluster.hpp"
#include "model/nvidia/hopper.hpp"
#include "model/sass/families/addresses.hpp"
#include "model/sass/families/families.hpp"
#include "model/sass/last_word.hpp"

namespace assay::model::sm90 {
namespace {

/// The type of each cell, and how many there are.
std::pair<ValueType, unsigned> cells_of(const Builder& builder) {
    using enum ValueType;
    return builder.choose<std::pair<ValueType, unsigned>>({{"S32", {s32, 1}},
                                                           {"64", {u64, 1}},
                                                           {"S64", {s64, 1}},
                                                           {"F32", {f32, 1}},
                                                           {"F32x2", {f32, 2}},
                                                           {"F32x4", {f32, 4}},
                                                           {"F64", {f64, 1}},
                                                           {"F16x2", {f16x2, 1}},
                                                           {"F16x4", {f16x2, 2}},
                                                           {"F16x8", {f16x2, 4}},
                                                           {"BF16x2", {bf16x2, 1}},
                                                           {"BF16x4", {bf16x2, 2}},
                                                           {"BF16x8", {bf16x2, 4}}},
                                                          {u32, 1});
}

std::vector<Wide> values_of(Builder& builder, const Operand& source, bool is_wide, unsigned count) {
    if (is_wide) {
        return {builder.raw_pair(source)};
    }
    std::vector<Wide> values;
    for (const WordTerm word : builder.raw_run(source, count)) {
        values.push_back(op::resize<uint64_t>(word));
    }
    return values;
}

/// Makes the last action skip the lanes where `holds` is 0.
void limit_last_action(Builder& builder, Word holds) {
    Action& action = builder.step().actions.back();
    action = [holds, whole = std::move(action)](Batch& batch) {
        batch.act_where([&](size_t lane) { return batch[holds][lane] != 0; }, whole);
    };
}

size_t place_of_address(const Builder& builder) {
    const std::vector<Operand>& operands = builder.instruction.operands;
    return std::ranges::find(operands, Operand::Kind::address, &Operand::kind) - operands.begin();
}

void define_wide_atomic(Builder& builder) {
    const size_t place = place_of_address(builder);
    if (builder.has("CAST") || (place == 2 && !builder.operand(0).is_fixed())) {
        lacks("that atomic for 128 bits");
    }
    const Space space = space_of(builder);
    const nvidia::WideChange change{
        .replacement = wide_cell_in(builder, builder.last()),
        .expected = builder.has("CAS") ? wide_cell_in(builder, place + 1) : std::vector<WordTerm>()};
    const WideTerm address = address_in(builder, space, builder.operand(place));
    builder.write_run(place - 1, nvidia::add_wide_access(builder, space, address, Access::update, change));
}

/// Whether the chip does a generic atomic itself. Otherwise the code that follows does, mostly in a loop.
WordTerm is_done_by_chip(Builder& builder, op::Update update, ValueType type, const LaneAddresses& address) {
    const bool in_own_shared = update == op::Update::replace || update == op::Update::replace_if_equal ||
                               type == ValueType::u32 || type == ValueType::s32;
    const bool in_other_shared = type != ValueType::f32 && type != ValueType::f64;
    const WordTerm is_done = builder.temporary();
    builder.add([=](Batch& batch) {
        batch.for_each_lane([&](size_t lane) {
            const uint64_t where = address.at(batch, lane);
            const Space space = nvidia::memory_rules.space_at(where);
            const bool in_shared = nvidia::is_of_another_group(batch, lane, where) ? in_other_shared : in_own_shared;
            batch[is_done][lane] = space == Space::global || (space == Space::shared && in_shared) ? 1 : 0;
        });
    });
    return is_done;
}

/// In the shared memory of another group, the chip adds a pair of halves as if it were an integer.
Wide add_to_halves(Builder& builder, nvidia::Atomic atomic, const LaneAddresses& address, Wide operand,
                   WordTerm is_done) {
    const Wide whole = address_in(builder, atomic.space, builder.operand(place_of_address(builder)));
    const WordTerm is_remote = op::select(is_done, nvidia::is_in_space(builder, Space::cluster, whole), is_done);
    const WordTerm is_global = op::select(is_remote, builder.constant(0), is_done);
    const auto update_where = [&](ValueType type, Word holds) {
        const Wide old = nvidia::add_atomic(builder, {atomic.space, atomic.update, type, atomic.gives_old_values},
                                            address, {operand}, operand)
                             .front();
        limit_last_action(builder, holds);
        return WideTerm{old, &builder};
    };
    const WideTerm as_integer = update_where(ValueType::u32, is_remote);
    return op::select(is_remote, as_integer, update_where(atomic.type, is_global));
}

/// .CAST gives whether it swapped. A generic atomic with a predicate says whether it was done.
void define_atomic(Builder& builder) {
    if (builder.has("128")) {
        return define_wide_atomic(builder);
    }
    const auto [type, count] = cells_of(builder);
    const bool is_wide = info(type).bits == 64;
    const op::Update update = update_of(builder);
    const bool counts = builder.has("INC") || builder.has("DEC");
    if ((update != op::Update::add && (type == ValueType::f32 || type == ValueType::f64)) ||
        (counts && type != ValueType::u32)) {
        lacks("that atomic for this type");
    }
    const size_t place = place_of_address(builder);
    const Space space = space_of(builder);
    const LaneAddresses address = lane_addresses_in(builder, space, builder.operand(place));
    const std::vector<Wide> operands = builder.has("POPC")
                                           ? std::vector<Wide>{builder.constant<uint64_t>(1)}
                                           : values_of(builder, builder.operand(place + 1), is_wide, count);
    const Wide second = update == op::Update::replace_if_equal
                            ? values_of(builder, builder.operand(place + 2), is_wide, 1).front()
                            : operands.front();

    const bool has_predicate = place == 2 && !builder.operand(0).is_fixed();
    const bool gives_old_values = place > 0 && !builder.operand(place - 1).is_fixed();
    const WordTerm is_done = has_predicate ? is_done_by_chip(builder, update, type, address) : WordTerm{};
    const nvidia::Atomic atomic{space, update, type, gives_old_values};
    std::vector<Wide> old_values;
    if (has_predicate && info(type).elements == 2 && count == 1 && update == op::Update::add) {
        old_values = {add_to_halves(builder, atomic, address, operands.front(), is_done)};
    } else {
        old_values = nvidia::add_atomic(builder, atomic, address, operands, second);
        if (update == op::Update::replace_if_equal && !is_wide) {
            let_swap_reach_last_word(builder, space, address, operands.front(), second, old_values.front());
        }
        if (has_predicate) {
            limit_last_action(builder, is_done);
        }
    }
    if (has_predicate) {
        builder.write(0, is_done);
    }
    if (!gives_old_values) {
        return;
    }
    std::vector<WordTerm> words;
    for (const Wide old : old_values) {
        WideTerm result{old, &builder};
        result = builder.has("CAST") ? each([](uint64_t held, uint64_t expected) { return uint64_t{held == expected}; },
                                            result, WideTerm{operands.front(), &builder})
                                     : result;
        words.push_back(op::resize<uint32_t>(result));
        if (is_wide) {
            words.push_back(op::high_word(result));
        }
    }
    for (unsigned part = 0; has_predicate && part < words.size(); ++part) {
        words[part] = op::select(is_done, words[part], builder.raw(builder.operand(place - 1), part));
    }
    builder.write_run(place - 1, words);
}

}  // namespace

Definitions atomic_instructions() {
    static constexpr Definition all[] = {
        {"ATOM", define_atomic}, {"ATOMG", define_atomic}, {"ATOMS", define_atomic}, {"REDG", define_atomic}};
    return all;
}

}  // namespace assay::model::sm90
