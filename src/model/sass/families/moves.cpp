#include <array>
#include <map>
#include <string_view>
#include <vector>

#include "model/nvidia/hopper.hpp"
#include "model/sass/banks.hpp"
#include "model/sass/families/families.hpp"
#include "support/fail.hpp"

namespace assay::model::sm90 {
namespace {

void define_move(Builder& builder) {
    builder.write(0, builder.raw(1));
}

WordTerm selected(Builder& builder, WordTerm if_true, WordTerm if_false) {
    return builder.operand(3).is_inverted ? op::select(builder.raw(3), if_false, if_true)
                                          : op::select(builder.raw(3), if_true, if_false);
}

void define_select(Builder& builder) {
    builder.write(0, selected(builder, builder.raw(1), builder.raw(2)));
}

void define_float_select(Builder& builder) {
    builder.write(
        0, op::flush_if(builder.has("FTZ"), f32_format, selected(builder, builder.read_f32(1), builder.read_f32(2))));
}

/// The chip may put a group anywhere. Here they take the multiprocessors in turn.
WordTerm multiprocessor_of_group(Builder& builder) {
    const WordTerm number = builder.temporary();
    builder.add([number](Batch& batch) {
        batch.for_each_lane([&](size_t lane) {
            batch[number][lane] = (batch.first_group() + lane / batch.lanes_per_group()) % nvidia::multiprocessors;
        });
    });
    return number;
}

WordTerm special_value(Builder& builder, std::string_view name) {
    using nvidia::SpecialRegister;
    static const std::map<std::string_view, SpecialRegister> varying = {
        {"SR_TID", SpecialRegister::thread_index},
        {"SR_CTAID", SpecialRegister::group_index},
        {"SR_LANEID", SpecialRegister::lane},
        {"SR_EQMASK", SpecialRegister::own_lane},
        {"SR_LTMASK", SpecialRegister::lanes_below},
        {"SR_LEMASK", SpecialRegister::lanes_up_to},
        {"SR_GTMASK", SpecialRegister::lanes_above},
        {"SR_GEMASK", SpecialRegister::lanes_from},
        {"SR_CgaCtaId", SpecialRegister::rank_in_cluster},
        {"SR_SMEMSZ", SpecialRegister::allocated_shared_bytes}};
    if (const auto found = varying.find(name.substr(0, name.find('.'))); found != varying.end()) {
        return builder.read_slot(
            builder.registers.special(found->second, name == found->first ? 0 : name.back() - 'X'));
    }
    if (name == "SR_VIRTUALSMID") {
        return multiprocessor_of_group(builder);
    }
    if (name == "SR_SWINHI") {
        return builder.constant(nvidia::memory_rules.window(Space::shared) >> 32);
    }
    if (name == "SR_LMEMHIOFF") {
        return builder.constant(top_of_stack - builder.registers.code.local_bytes);
    }
    if (name != "SRZ") {
        lacks(fmt::format("the special register {}", name));
    }
    return builder.constant(0);
}

void define_clock(Builder& builder, std::string_view name) {
    const bool reads_pair = builder.instruction.name() == "CS2R";
    if (reads_pair && name.ends_with("HI")) {
        lacks(fmt::format("a pair from {}", name));
    }
    const WideTerm time = nvidia::read_clock(
        builder, name.starts_with("SR_CLOCK") ? nvidia::TimeUnit::cycles : nvidia::TimeUnit::nanoseconds);
    if (reads_pair) {
        return builder.write(0, time);
    }
    builder.write(0, name.ends_with("HI") ? op::high_word(time) : op::resize<uint32_t>(time));
}

void define_special(Builder& builder) {
    const std::string_view name = builder.operand(1).suffixes.front();
    if (sass::names_a_clock(name)) {
        return define_clock(builder, name);
    }
    const bool is_per_thread = name.starts_with("SR_TID") || name == "SR_LANEID" || name.ends_with("MASK");
    if ((builder.instruction.operation == "S2UR" && is_per_thread) ||
        (builder.instruction.operation == "CS2R" && name != "SRZ")) {
        lacks(fmt::format("{} of {}", builder.instruction.operation, name));
    }
    const WordTerm value = special_value(builder, name);
    if (builder.instruction.operation == "CS2R" && !builder.has("32")) {
        return builder.write_run(0, {value, value});
    }
    builder.write(0, value);
}

void define_predicate_logic(Builder& builder) {
    const auto source = [&](size_t number) {
        return builder.operand(number).has("SIGN") ? op::extract(builder.raw(number), 31, 1) : builder.read(number);
    };
    const std::array sources = {source(2), source(3), source(4)};
    for (const size_t result : {0, 1}) {
        if (!builder.operand(result).is_fixed()) {
            builder.write(
                result,
                op::extract(op::look_up(builder.operand(5 + result).value, sources[0], sources[1], sources[2]), 0, 1));
        }
    }
}

Operand nth_predicate(const Operand& data, unsigned number) {
    return {.kind = data.kind == Operand::Kind::uniform ? Operand::Kind::uniform_predicate : Operand::Kind::predicate,
            .number = number};
}

void define_predicates_to_register(Builder& builder) {
    const unsigned first = builder.choose<unsigned>({{"B1", 8}, {"B2", 16}, {"B3", 24}}, 0);
    std::vector<WordTerm> predicates;
    for (unsigned number = 0; number < sass::true_predicate; ++number) {
        predicates.push_back(builder.raw(nth_predicate(builder.operand(0), number)));
    }
    const auto merge = [first](uint32_t rest, uint32_t bits, uint32_t chosen) {
        const uint32_t mask = bit_field(chosen, 0, 8) << first;
        return (rest & ~mask) | (bits << first & mask);
    };
    builder.write(0, each(merge, builder.raw(2), op::pack(predicates, 1), builder.raw(3)));
}

void define_register_to_predicates(Builder& builder) {
    const Operand& source = builder.operand(1);
    const unsigned first = source.has("B1") ? 8 : (source.has("B2") ? 16 : (source.has("B3") ? 24 : 0));
    for (unsigned number = 0; number < sass::true_predicate; ++number) {
        const Operand predicate = nth_predicate(source, number);
        if (builder.operand(2).kind != Operand::Kind::immediate ||
            bit_field(builder.operand(2).value, number, 1) != 0) {
            builder.write(predicate,
                          op::select(op::extract(builder.raw(2), number, 1),
                                     op::extract(builder.raw(1), first + number, 1), builder.raw(predicate)));
        }
    }
}

/// The compiler uses the register for return addresses as two spare words.
void define_spare_move(Builder& builder) {
    const bool reads = builder.operand(1).kind == Operand::Kind::name;
    const Operand spare = hidden(builder.operand(reads ? 1 : 0).has("Rpc.HI") ? Hidden::high_spare : Hidden::low_spare);
    builder.write(reads ? builder.operand(0) : spare, builder.raw(reads ? spare : builder.operand(1)));
}

}  // namespace

Definitions move_instructions() {
    static constexpr Definition all[] = {{"MOV", define_move},
                                         {"SEL", define_select},
                                         {"FSEL", define_float_select},
                                         {"S2R", define_special},
                                         {"S2UR", define_special},
                                         {"CS2R", define_special},
                                         {"PLOP3", define_predicate_logic},
                                         {"P2R", define_predicates_to_register},
                                         {"R2P", define_register_to_predicates},
                                         {"R2UP", define_register_to_predicates},
                                         {"P2UR", define_predicates_to_register},
                                         {"RPCMOV", define_spare_move}};
    return all;
}

}  // namespace assay::model::sm90
