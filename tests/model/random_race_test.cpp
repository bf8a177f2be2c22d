// Random kernels in which each thread reaches a few words. Who races with whom is worked out here from the lists of
// accesses, by the PTX memory model: with barriers alone, two accesses are ordered only within a thread, or within a
// group if a barrier is between them.

#include <fmt/format.h>

#include <random>

#include "model/kernel_text.hpp"

namespace assay::test::random_races {
namespace {

enum class Kind { load, store, add };

constexpr uint32_t groups = 3;
constexpr uint32_t threads = 64;
constexpr uint32_t words = 4096;

/// Thread t of the grid reaches word (t x stride + offset) mod `words`, if its bit among `makers` is set.
struct Reach {
    Kind kind = Kind::load;
    uint32_t stride = 0;
    uint32_t offset = 0;
    uint32_t makers = 0;  ///< By t mod 32.
    uint32_t barriers_before = 0;

    [[nodiscard]] bool is_made_by(uint32_t thread) const { return (makers >> thread % 32) % 2 != 0; }
    [[nodiscard]] uint32_t word_of(uint32_t thread) const { return (thread * stride + offset) % words; }
};

std::vector<Reach> random_reaches(std::mt19937& random) {
    constexpr uint32_t strides[] = {0, 1, 1, 3, 31, 31, 31, 33, 64, 128, 256};
    std::vector<Reach> reaches(2 + random() % 4);
    const uint32_t usual = strides[random() % std::size(strides)];
    uint32_t barriers = 0;
    for (Reach& reach : reaches) {
        barriers += random() % 2;
        const uint32_t stride = random() % 4 == 0 ? strides[random() % std::size(strides)] : usual;
        const uint32_t neighbour = random() % 2 == 0 ? 0 : random() % 70;
        const auto any_lane = [&] { return 1U << random() % 32; };
        const uint32_t one_maker = any_lane();
        const uint32_t makers = random() % 2 == 0 ? UINT32_MAX : one_maker | any_lane();
        reach = {static_cast<Kind>(random() % 3), stride, neighbour * stride, makers, barriers};
    }
    return reaches;
}

struct Rules {
    bool is_shared = false;
    bool are_warps_in_order = false;
};

/// Of accesses of kinds that can.
bool do_race(const Reach& first, uint32_t one, const Reach& second, uint32_t other, Rules rules) {
    const bool is_same_group = one / threads == other / threads;
    const bool is_ordered = one == other || (is_same_group && first.barriers_before != second.barriers_before) ||
                            (rules.are_warps_in_order && one / 32 == other / 32 && &first != &second);
    return first.word_of(one) == second.word_of(other) && first.is_made_by(one) && second.is_made_by(other) &&
           !is_ordered && (is_same_group || !rules.is_shared);
}

bool has_race(const std::vector<Reach>& reaches, Rules rules) {
    bool found = false;
    for (auto first = reaches.begin(); first != reaches.end(); ++first) {
        for (auto second = first; second != reaches.end(); ++second) {
            const bool may_race = first->kind != second->kind || first->kind == Kind::store;
            for (uint32_t pair = 0; may_race && !found && pair < groups * threads * groups * threads; ++pair) {
                found |= do_race(*first, pair / (groups * threads), *second, pair % (groups * threads), rules);
            }
        }
    }
    return found;
}

/// Each store has a value of its own. The compiler cannot see that `round` is 0, so it drops and joins no access.
std::string code_of(const std::vector<Reach>& reaches, bool is_shared) {
    const std::string_view space = is_shared ? "shared" : "global";
    std::string body = fmt::format(R"(.shared .b32 tile[{0}]; .reg .b32 t, sum; .reg .b64 base, place;
        mov.u32 t, %tid.x; mov.u64 base, {1}; mov.u32 sum, 0; ld.global.u32 round, [at+{2}];)",
                                   words, is_shared ? "tile" : "at", 4 * words);
    if (is_shared) {
        body += fmt::format(R"(mov.u32 x, t; zero: mad.wide.u32 place, x, 4, base; st.shared.u32 [place], 0;
            add.u32 x, x, {}; setp.lt.u32 again, x, {}; @again bra zero; bar.sync 0;)",
                            threads, words);
    }
    body += fmt::format("mad.lo.u32 t, group, {}, t;", threads);
    uint32_t barriers = 0;
    uint32_t number = 0;
    for (const Reach& reach : reaches) {
        body += std::exchange(barriers, reach.barriers_before) != reach.barriers_before ? "bar.sync 0;" : "";
        body += fmt::format(R"(mad.lo.u32 x, t, {0}, {1}; mad.lo.u32 x, round, {4}, x; rem.u32 x, x, {2};
            mad.wide.u32 place, x, 4, base; rem.u32 y, t, 32; shr.u32 y, {3}, y; and.b32 y, y, 1; setp.ne.u32 again, y, 0;
            mad.lo.u32 y, t, 0x10000, {4}000;)",
                            reach.stride, reach.offset, words, reach.makers, ++number);
        body += reach.kind == Kind::load    ? fmt::format("@again ld.{}.u32 y, [place]; add.u32 sum, sum, y;", space)
                : reach.kind == Kind::store ? fmt::format("@again st.{}.u32 [place], y;", space)
                                            : fmt::format("@again red.{}.add.u32 [place], 1;", space);
    }
    return kernel_with(body + fmt::format("mad.wide.u32 own, t, 4, at; st.global.u32 [own+{}], sum;", 4 * words + 128));
}

void check_random_kernels(const char* device_name, unsigned kernels, bool are_warps_in_order) {
    const std::shared_ptr<Device> device = open_device(device_name);
    std::mt19937 random(1);
    unsigned racy = 0;
    for (unsigned index = 0; index < kernels; ++index) {
        const std::vector<Reach> reaches = random_reaches(random);
        const Rules rules{index % 2 == 0, are_warps_in_order};
        const std::string code = code_of(reaches, rules.is_shared);
        const auto run = [&] { words_after(*device, code, {{groups}, {threads}}, 2 * words); };
        if (has_race(reaches, rules)) {
            ++racy;
            EXPECT_THAT(failure_of(run), fails(3, "nothing orders them")) << code;
        } else if (!has_race(reaches, {rules.is_shared, false})) {  // The compiler may let a warp part.
            EXPECT_NO_THROW(run()) << code;
        }
    }
    EXPECT_GT(racy, kernels / 4);
    EXPECT_LT(racy, kernels * 7 / 8);
}

TEST(RandomRaces, AreFoundInPtx) {
    check_random_kernels("model:ptx", is_sanitized ? 100 : 1000, false);
}

TEST(RandomRaces, AreFoundInMachineCode) {
    check_random_kernels("model", is_sanitized ? 20 : 40, true);
}

}  // namespace
}  // namespace assay::test::random_races
