#include "lang/sass/carrier.hpp"

#include <algorithm>

#include "lang/sass/assembler.hpp"
#include "lang/sass/encoding.hpp"
#include "number/columns.hpp"
#include "support/fail.hpp"

namespace assay::sass {
namespace {

// Offsets in constant bank 0.
constexpr unsigned group_size_offset = 0;
constexpr unsigned group_count_offset = 0xc;
constexpr unsigned descriptor_offset = 0x208;
constexpr unsigned arguments_offset = 0x210;

enum Argument : unsigned { scratch_0, scratch_1, inputs, outputs };

// Uniform registers. Compiled code mostly has the descriptor in UR4, so pasted loads and stores find it there.
constexpr unsigned uniforms = 63;
constexpr unsigned snippets_descriptor = 4;
constexpr unsigned own_descriptor = 60;

constexpr unsigned own_registers = 6;
constexpr unsigned reserved_by_chip = 2;

constexpr Schedule with_result{.until_written = 0};
constexpr Schedule independent{.stall_cycles = 2, .awaited = 0};

constexpr unsigned offset_of(Argument argument) {
    return arguments_offset + argument * sizeof(uint64_t);
}

Word clear_uniform_predicate(unsigned number) {
    static const Word of_first = assemble({"carrier", "UISETP.NE.AND UP0, UPT, URZ, URZ, UPT"}).words.front();
    constexpr Field result{81, 3};
    return of_first.with(result, number);
}

/// Unless it is told otherwise, each of its own instructions waits for all that went before.
class CarrierWriter {
public:
    CarrierWriter(const ParsedSnippet& snippet, uint32_t group_size)
        : snippet_(snippet), first_own_((registers_for(group_size) - reserved_by_chip - own_registers) / 2 * 2) {
        for (const std::vector<Column>* columns : {&snippet.inputs, &snippet.outputs}) {
            for (const Column& column : *columns) {
                if (const Register last = registers_of(column).back();
                    !last.is_predicate && last.number >= first_own_) {
                    bad_input(
                        "groups of {} threads leave R0 to R{} for inputs and outputs, and so no {}; lower --group-size",
                        group_size, first_own_ - 1, column.name);
                }
            }
        }
    }

    std::vector<Word> write(bool clears_registers) {
        if (clears_registers) {
            clear_state();
        }
        set_uniforms();
        load_inputs();
        paste_snippet();
        await_snippet();
        store_outputs();
        add(exit_thread());
        add(branch(-1));
        return std::move(words_);
    }

private:
    void add(Word word, Schedule schedule = {}) { words_.push_back(scheduled(word, schedule)); }

    void clear_registers(unsigned first, unsigned end) {
        for (unsigned number = first; number < end; number += 2) {
            add(zero_pair(number), independent);
        }
        add(nop());
    }

    void clear_state() {
        for (unsigned uniform = 0; uniform < uniforms; ++uniform) {
            add(zero_uniform(uniform), independent);
        }
        for (unsigned predicate = 0; predicate < predicates; ++predicate) {
            add(set_if_not_zero(predicate, zero_register), independent);
            add(clear_uniform_predicate(predicate));
        }
        clear_registers(0, first_own_);
    }

    void set_uniforms() {
        add(load_uniform_pair(0, offset_of(scratch_0)), independent);
        add(load_uniform_pair(2, offset_of(scratch_1)), independent);
        add(load_uniform_pair(snippets_descriptor, descriptor_offset), independent);
    }

    void find_row() {
        add(load_uniform_pair(own_descriptor, descriptor_offset));
        add(read_special(row_, Special::thread_x), with_result);
        add(read_special(value_, Special::group_x), with_result);
        add(load_constant(address_, group_size_offset, 4), with_result);
        add(load_constant(rows_, group_count_offset, 4), with_result);
        add(multiply_add(row_, value_, address_, row_));
        add(multiply_add(rows_, rows_, address_, zero_register));
    }

    /// Calls `access(register, bytes)` for each column, with the address of the thread's element set.
    template <typename Access>
    void for_each_column(Argument buffer, const std::vector<Column>& columns, const Access& access) {
        find_row();
        const std::vector<size_t> starts = column_starts(columns);
        for (size_t index = 0; index < columns.size(); ++index) {
            const unsigned bytes = info(columns[index].type).bytes();
            add(load_constant(address_, offset_of(buffer), sizeof(uint64_t)), with_result);
            add(multiply_add_wide(address_, rows_, starts[index], address_));
            add(multiply_add_wide(address_, row_, bytes, address_));
            access(registers_of(columns[index]).front(), bytes);
        }
    }

    void load_inputs() {
        for_each_column(inputs, snippet_.inputs, [this](Register reg, unsigned bytes) {
            add(load_global(reg.is_predicate ? value_ : reg.number, address_, bytes, own_descriptor), with_result);
            if (reg.is_predicate) {
                add(set_if_not_zero(reg.number, value_));
            }
        });
        add(nop());
        clear_registers(first_own_, first_own_ + own_registers);
    }

    /// An EXIT ends only the snippet, so that the outputs are still stored.
    void paste_snippet() {
        auto words_after = static_cast<int64_t>(snippet_.words.size());
        for (const Word word : snippet_.words) {
            --words_after;
            words_.push_back(is_exit(word) ? branch_instead_of(word, words_after) : word);
        }
    }

    void await_snippet() {
        // No scoreboard tracks a fixed latency; the longest, a tensor core's, is below four longest stalls.
        for (int stall = 0; stall < 4; ++stall) {
            add(nop());
        }
        if (std::ranges::any_of(snippet_.words, is_warpgroup_product)) {
            add(await_warpgroup_products());
        }
        // The special-function unit works in order, so the compiler gives a scoreboard only to the last of a run.
        add(exp2(value_, zero_register), with_result);
    }

    void store_outputs() {
        for_each_column(outputs, snippet_.outputs, [this](Register reg, unsigned bytes) {
            if (reg.is_predicate) {
                add(one_if(value_, reg.number));
            }
            add(store_global(address_, reg.is_predicate ? value_ : reg.number, bytes, own_descriptor),
                {.until_read = 0});
        });
    }

    const ParsedSnippet& snippet_;
    const unsigned first_own_;
    const unsigned address_ = first_own_;  // A pair.
    const unsigned row_ = first_own_ + 2;
    const unsigned rows_ = first_own_ + 3;
    const unsigned value_ = first_own_ + 4;
    std::vector<Word> words_;
};

}  // namespace

unsigned registers_for(uint32_t group_size) {
    // A multiprocessor has four partitions, each with 512 registers a lane, which it hands out in eights.
    constexpr unsigned most = 255;
    const uint64_t warps_per_partition = divide_up(group_size, 4 * 32);
    return std::min<uint64_t>(most, 512 / warps_per_partition / 8 * 8);
}

std::vector<Word> carrier_words(const ParsedSnippet& snippet, uint32_t group_size, bool clears_registers) {
    return CarrierWriter(snippet, group_size).write(clears_registers);
}

}  // namespace assay::sass
