// Each pattern is an instruction that ptxas emitted, with its operands' fields and its schedule cleared.

#include "lang/sass/encoding.hpp"

#include <algorithm>

namespace assay::sass {
namespace {

constexpr Field destination{16, 8};
constexpr Field source_a{24, 8};
constexpr Field source_b{32, 8};
constexpr Field source_c{64, 8};
constexpr Field immediate{32, 32};
constexpr Field constant_offset{38, 16};
constexpr Field special_register{72, 8};
constexpr Field access_size{73, 3};
constexpr Field predicate_destination{81, 3};
constexpr Field predicate_source{87, 3};
constexpr Field second_predicate_destination{84, 3};
constexpr Field second_guard{87, 4};
constexpr Field stall{105, 4};
constexpr Field write_scoreboard{110, 3};
constexpr Field read_scoreboard{113, 3};
constexpr Field awaited_scoreboards{116, Schedule::scoreboards};

unsigned size_code(unsigned bytes) {
    switch (bytes) {
        case 1: return 0;
        case 2: return 2;
        case 4: return 4;
        default: return 5;
    }
}

}  // namespace

Word scheduled(Word word, Schedule schedule) {
    return word.with(stall, schedule.stall_cycles)
        .with(write_scoreboard, schedule.until_written)
        .with(read_scoreboard, schedule.until_read)
        .with(awaited_scoreboards, schedule.awaited);
}

Schedule schedule_of(Word word) {
    const auto get = [word](Field field) { return static_cast<unsigned>(word.get(field)); };
    return {get(stall), get(awaited_scoreboards), get(write_scoreboard), get(read_scoreboard)};
}

Word nop() {
    return {0x7918, 0};
}

Word exit_thread() {
    return {0x794d, 0x03800000};
}

Word zero_pair(unsigned first_register) {
    return Word(0x7805, 0x1ff00).with(destination, first_register);  // CS2R, SRZ
}

Word zero_uniform(unsigned uniform) {
    return Word(0x7882, 0).with(destination, uniform);  // UMOV
}

Word read_special(unsigned to, Special special) {
    return Word(0x7919, 0).with(destination, to).with(special_register, static_cast<uint8_t>(special));  // S2R
}

Word load_constant(unsigned to, unsigned offset, unsigned bytes) {
    const Word ldc(0xff007b82, 0);
    return ldc.with(destination, to).with(constant_offset, offset).with(access_size, size_code(bytes));
}

Word load_uniform_pair(unsigned uniform, unsigned offset) {
    return Word(0x7ab9, 0xa00).with(destination, uniform).with(constant_offset, offset);  // ULDC.64
}

Word multiply_add(unsigned to, unsigned a, unsigned b, unsigned c) {
    const Word imad(0x7224, 0x078e0200);
    return imad.with(destination, to).with(source_a, a).with(source_b, b).with(source_c, c);
}

Word multiply_add_wide(unsigned to, unsigned a, uint32_t factor, unsigned c) {
    const Word imad_wide_u32(0x7825, 0x078e0000);
    return imad_wide_u32.with(destination, to).with(source_a, a).with(immediate, factor).with(source_c, c);
}

Word load_global(unsigned to, unsigned address, unsigned bytes, unsigned descriptor) {
    const Word ldg(0x7981, 0x0c1e1100);
    return ldg.with(destination, to)
        .with(source_a, address)
        .with(source_b, descriptor)
        .with(access_size, size_code(bytes));
}

Word store_global(unsigned address, unsigned from, unsigned bytes, unsigned descriptor) {
    const Word stg(0x7986, 0x0c101100);
    return stg.with(source_a, address)
        .with(source_b, from)
        .with(source_c, descriptor)
        .with(access_size, size_code(bytes));
}

Word set_if_not_zero(unsigned predicate, unsigned from) {
    const Word isetp_ne_u32(0xff0000720c, 0x03f05070);
    return isetp_ne_u32.with(predicate_destination, predicate).with(source_a, from);
}

Word one_if(unsigned to, unsigned predicate) {
    return Word(0x01ff007807, 0x04000000).with(destination, to).with(predicate_source, predicate);  // SEL RZ, 1, !P
}

Word read_clock(unsigned to) {
    return Word(0x7805, 0x5000).with(destination, to);  // CS2R.32, SR_CLOCKLO
}

Word count_down(unsigned counter) {
    return Word(0xffffffff00007836, 0).with(destination, counter).with(source_a, counter);  // VIADD -1
}

Word exp2(unsigned to, unsigned from) {
    return Word(0x7308, 0x800).with(destination, to).with(source_b, from);  // MUFU.EX2
}

Word await_warpgroup_products() {
    return {0x8000000079c5, 0x10000};  // WARPGROUP.DEPBAR.LE gsb0, 0
}

Word branch(int64_t words) {
    // The distance counts units of four bytes, and lies in two fields.
    constexpr Field low_part{16, 8};
    constexpr Field high_part{34, 48};
    const int64_t distance = words * int64_t{Word::bytes / 4};
    return Word(0x7947, 0x03800000).with(low_part, distance).with(high_part, distance >> low_part.count);
}

Word branch_instead_of(Word exit, int64_t words) {
    Word result = branch(words);
    for (const Field kept : {field::guard, second_guard, field::schedule}) {
        result = result.with(kept, exit.get(kept));
    }
    return result;
}

bool is_exit(Word word) {
    return word.get(field::operation) == exit_thread().get(field::operation);
}

bool is_warpgroup_product(Word word) {
    constexpr uint64_t hgmma = 0x1f0;  // Then IGMMA, BGMMA and QGMMA.
    return word.get(field::operation) - hgmma < 4;
}

bool changes_flow(Word word) {
    constexpr uint64_t first_of_control = 0x141;  // BSYNC, and on past BRA and EXIT.
    constexpr uint64_t last_of_control = 0x15f;
    return word.get(field::operation) >= first_of_control && word.get(field::operation) <= last_of_control;
}

bool may_write(Word word, unsigned first_register, unsigned last_register, unsigned predicate) {
    return (word.get(destination) >= first_register && word.get(destination) <= last_register) ||
           word.get(predicate_destination) == predicate || word.get(second_predicate_destination) == predicate;
}

bool stays_in_thread(Word word) {
    // clang-format off
    constexpr uint16_t operations[] = {
        0x002, 0x007, 0x008, 0x009, 0x00b, 0x00c,         // MOV SEL FSEL FMNMX FSETP ISETP
        0x003, 0x004, 0x00a, 0x00f, 0x015,                // P2R R2P FSET VIMNMX3 VABSDIFF4
        0x010, 0x011, 0x012, 0x013, 0x014, 0x016,         // IADD3 LEA LOP3 IABS VABSDIFF PRMT
        0x019, 0x01a, 0x01b, 0x01f,                       // SHF SGXT BMSK PLOP3
        0x020, 0x021, 0x023, 0x024, 0x025, 0x026, 0x027,  // FMUL FADD FFMA IMAD IMAD.WIDE IDP IMAD.HI
        0x028, 0x029, 0x02a, 0x02b,                       // DMUL DADD DSETP DFMA
        0x030, 0x031, 0x032, 0x033, 0x034, 0x035, 0x040,  // HADD2 HFMA2 HMUL2 HSET2 HSETP2 HFMA2.MMA HMNMX2
        0x036, 0x046, 0x047, 0x048,                       // VIADD VIADDMNMX VHMNMX VIMNMX
        0x038, 0x039, 0x03e, 0x043, 0x045,                // I2I I2IP F2FP F2IP I2FP
        0x100, 0x101, 0x102, 0x108, 0x109, 0x118,         // FLO BREV FCHK MUFU POPC NOP
        0x104, 0x105, 0x106, 0x107,                       // F2F F2I I2F FRND
        0x110, 0x111, 0x112, 0x113,                       // The same on 64 bits
    };
    // clang-format on
    constexpr uint16_t forms[] = {1, 2, 4};  // Registers and immediates.
    return std::ranges::count(operations, word.get(field::operation)) != 0 &&
           std::ranges::count(forms, word.get(field::operand_form)) != 0;
}

}  // namespace assay::sass
