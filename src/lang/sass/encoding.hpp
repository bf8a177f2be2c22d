#pragma once

// The few instructions of sm_90 that the carrier is made of. A test holds them to nvdisasm where that is present.
// They come with no schedule; see `scheduled`.

#include "lang/sass/instruction.hpp"

namespace assay::sass {

enum class Special : uint8_t { thread_x = 0x21, group_x = 0x25 };

/// An instruction of unknown latency counts on a scoreboard until it has read its operands, or written its result.
struct Schedule {
    static constexpr unsigned none = 7;
    static constexpr unsigned scoreboards = 6;
    static constexpr unsigned all_scoreboards = low_bits(scoreboards);
    static constexpr unsigned longest_stall = 15;

    unsigned stall_cycles = longest_stall;
    unsigned awaited = all_scoreboards;  ///< A bit for each.
    unsigned until_written = none;
    unsigned until_read = none;
};

Word scheduled(Word word, Schedule schedule);
Schedule schedule_of(Word word);

Word nop();
Word exit_thread();
Word zero_pair(unsigned first_register);
Word zero_uniform(unsigned uniform);
Word read_special(unsigned to, Special special);

/// From bank 0, which holds the launch's shape and the arguments.
Word load_constant(unsigned to, unsigned offset, unsigned bytes);
Word load_uniform_pair(unsigned uniform, unsigned offset);

Word multiply_add(unsigned to, unsigned a, unsigned b, unsigned c);

/// pair `to` = a x factor + pair `c`
Word multiply_add_wide(unsigned to, unsigned a, uint32_t factor, unsigned c);

/// `descriptor` is the pair of uniform registers that holds the launch's memory descriptor.
Word load_global(unsigned to, unsigned address, unsigned bytes, unsigned descriptor);
Word store_global(unsigned address, unsigned from, unsigned bytes, unsigned descriptor);

Word set_if_not_zero(unsigned predicate, unsigned from);
Word one_if(unsigned to, unsigned predicate);
Word read_clock(unsigned to);
Word count_down(unsigned counter);
Word exp2(unsigned to, unsigned from);
Word await_warpgroup_products();

/// `words` counts from the word after the branch.
Word branch(int64_t words);

/// A branch with the guard and the schedule of an EXIT.
Word branch_instead_of(Word exit, int64_t words);

bool is_exit(Word word);
bool is_warpgroup_product(Word word);
bool changes_flow(Word word);

/// By the fields that most instructions have for their results.
bool may_write(Word word, unsigned first_register, unsigned last_register, unsigned predicate);

/// Whether it is known to read and write only its own thread's registers and predicates.
bool stays_in_thread(Word word);

}  // namespace assay::sass
