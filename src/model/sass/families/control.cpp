#include <bit>
#include <optional>

#include "model/sass/families/families.hpp"
#include "support/fail.hpp"

namespace assay::model::sm90 {
namespace {

constexpr unsigned first_argument_register = 4;
constexpr unsigned return_address_register = 20;

uint64_t address_of_target(const Builder& builder, const Operand& target) {
    return target.value +
           (builder.has("ABS") ? 0 : builder.registers.code.address_of_word(builder.index) + sass::Word::bytes);
}

void start_leaving(Builder& builder, Step::Flow flow) {
    if (builder.registers.team_use == RegisterFile::TeamUse::until_next_branch) {
        builder.registers.team_use = RegisterFile::TeamUse::none;
    }
    builder.step().flow = flow;
}

void branch_to(Builder& builder, const Operand& target) {
    const std::optional<size_t> step = step_at(address_of_target(builder, target), builder.registers.code.parts);
    if (!step) {
        throw Error(ErrorKind::bad_input, "its target is not an instruction of the kernel");
    }
    start_leaving(builder, Step::Flow::branch);
    builder.step().target = *step;
}

/// To the address `base` plus that in a pair of registers.
void jump_to(Builder& builder, const Operand& pair, uint64_t base) {
    start_leaving(builder, Step::Flow::jump);
    builder.step().target_of = [offsets = Wide(builder.raw_pair(pair)), base, parts = builder.registers.parts](
                                   Batch& batch, size_t lane) {
        const std::optional<size_t> step = step_at(base + batch[offsets][lane], *parts);
        if (!step) {
            fail(Status::illegal_instruction,
                 "{} jumps to no instruction of the kernel; check the function's pointer, and the stack",
                 batch.describe(lane));
        }
        return *step;
    };
}

/// `decide(the lanes that are here, those that pass the guards, batch, first lane)` gives the lanes that branch.
template <typename Decide>
void decide_by_warp(Builder& builder, Decide decide) {
    builder.step().guard = [guard = std::move(builder.step().guard), decide](Batch& batch, LaneMask& mask) {
        const LaneMask here = mask;
        if (guard) {
            guard(batch, mask);
        }
        for (size_t warp = 0; warp < mask.size(); ++warp) {
            mask[warp] = here[warp] == 0 ? 0 : decide(here[warp], mask[warp], batch, warp * warp_size);
        }
    };
}

/// .DIV is taken by the whole warp, unless just the threads of a mask are here and pass the guard. It leads to code
/// that is right for any threads.
void define_branch(Builder& builder) {
    builder.require(builder.operand(0));
    if (builder.operand(1).is_predicate()) {
        builder.require(builder.operand(1));
    }
    if (builder.has("DIV") || builder.has("CONV")) {
        const Word members = builder.last() == 2 ? builder.raw(1) : builder.constant(whole_warp);
        decide_by_warp(builder, [members, if_whole = builder.has("CONV")](uint32_t here, uint32_t passing, Batch& batch,
                                                                          size_t first) {
            batch.spell_out(members.slot());
            return (batch[members][first + std::countr_zero(here)] == passing) == if_whole ? here : 0;
        });
    } else if (builder.has("U") && builder.last() == 1) {
        decide_by_warp(builder, [needs_one = builder.has("ANY")](uint32_t here, uint32_t passing, Batch& /*batch*/,
                                                                 size_t /*first*/) {
            return (needs_one ? passing != 0 : passing == here) ? here : 0;
        });
    } else if (builder.has("ANY")) {
        lacks(".ANY without .U");
    }
    branch_to(builder, builder.operand(builder.last()));
}

/// A call is only a jump, as the caller puts the return address in registers.
void define_jump(Builder& builder) {
    builder.require(builder.operand(0));
    if (builder.operand(1).kind == Operand::Kind::target) {
        return branch_to(builder, builder.operand(1));
    }
    jump_to(builder, builder.operand(1), builder.last() == 2 ? address_of_target(builder, builder.operand(2)) : 0);
}

void define_own_address(Builder& builder) {
    builder.write(0, builder.constant<uint64_t>(address_of_target(builder, builder.operand(1))));
}

void define_exit(Builder& builder) {
    builder.require(builder.operand(0));
    start_leaving(builder, Step::Flow::exit);
}

void define_trap(Builder& builder) {
    builder.add([](Batch& batch) {
        batch.for_each_lane([&](size_t lane) { fail(Status::launch_failure, "{} trapped", batch.describe(lane)); });
    });
}

/// Every thread has all the registers that it could ask for.
void define_register_request(Builder& builder) {
    if (builder.has("TRY_ALLOC")) {
        builder.write(0, builder.constant(1));
    }
}

void define_nothing(Builder& /*builder*/) {}

}  // namespace

/// Arguments lie in registers in their order, and one of 64 bits in an even pair.
void define_external(Builder& builder, External function) {
    if (!function) {
        lacks("functions outside the kernel, such as those that launch from the device");
    }
    const auto pair = [&](unsigned index) -> Wide {
        return builder.raw_pair({.number = first_argument_register + 2 * index});
    };
    builder.step().instruction = "CALL";
    const WideTerm result = driver::add_call(builder, *function, {pair(0), pair(1), pair(2), pair(3)});
    builder.write({.number = first_argument_register}, op::resize<uint32_t>(result));
    builder.write({.number = first_argument_register + 1}, op::high_word(result));
    jump_to(builder, {.number = return_address_register}, 0);
}

Definitions control_instructions() {
    static constexpr Definition all[] = {
        {"BRA", define_branch},     {"BRX", define_jump},       {"BRXU", define_jump},
        {"CALL", define_jump},      {"RET", define_jump},       {"LEPC", define_own_address},
        {"EXIT", define_exit},      {"BPT", define_trap},       {"SETMAXREG", define_register_request},
        {"NOP", define_nothing},    {"PMTRIG", define_nothing}, {"PREEXIT", define_nothing},
        {"ACQBULK", define_nothing}};
    return all;
}

}  // namespace assay::model::sm90
