#include "lang/sass/timing_loop.hpp"

#include "lang/sass/encoding.hpp"
#include "support/fail.hpp"

namespace assay::sass {
namespace {

constexpr unsigned loop_predicate = 6;

void check(Word word, size_t number) {
    constexpr unsigned widest_result = 8;
    if (changes_flow(word) || is_warpgroup_product(word)) {
        bad_input("word {} branches or is a wgmma, and time takes only straight code", number);
    }
    if (may_write(word, clock_before_register - widest_result, trips_register, loop_predicate)) {
        bad_input("word {} may write the loop's own registers; keep to R0 to R43 and P0 to P5", number);
    }
}

}  // namespace

std::vector<Word> timing_loop(std::span<const Word> words, unsigned copies) {
    std::vector<Word> body(words.begin(), words.end());
    Schedule first = schedule_of(body.front());
    for (size_t index = 0; index < body.size(); ++index) {
        check(body[index], index + 1);
        for (const unsigned scoreboard :
             {schedule_of(body[index]).until_written, schedule_of(body[index]).until_read}) {
            first.awaited |= scoreboard < Schedule::scoreboards ? 1U << scoreboard : 0;
        }
    }
    body.front() = scheduled(body.front(), first);

    // A scoreboard counts only from the second cycle after its instruction.
    if (Schedule last = schedule_of(body.back());
        last.until_written != Schedule::none || last.until_read != Schedule::none) {
        last.stall_cycles = std::max(last.stall_cycles, 2U);
        body.back() = scheduled(body.back(), last);
    }

    std::vector<Word> loop = {scheduled(read_clock(clock_before_register), {})};
    for (unsigned copy = 0; copy < copies; ++copy) {
        loop.insert(loop.end(), body.begin(), body.end());
    }
    loop.push_back(scheduled(count_down(trips_register), {}));
    loop.push_back(scheduled(set_if_not_zero(loop_predicate, trips_register), {}));
    loop.push_back(scheduled(branch(-std::ssize(loop)).with(field::guard, loop_predicate), {}));
    loop.push_back(scheduled(read_clock(clock_after_register), {}));
    return loop;
}

}  // namespace assay::sass
