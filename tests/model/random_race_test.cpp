// Random kernels in which each thread reaches a few places. Who races with whom is worked out here from the lists of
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

/// Thread t of the grid reaches element t x stride + t / 16 x gap + offset, wrapping, if its bit among `makers` is set.
struct Reach {
    Kind kind = Kind::load;
    uint32_t stride = 0;
    uint32_t offset = 0;
    uint32_t makers = 0;  ///< By t mod 32.
    uint32_t barriers_before = 0;
    uint32_t gap = 0;
    uint32_t bytes = 4;

    [[nodiscard]] bool is_made_by(uint32_t thread) const { return (makers >> thread % 32) % 2 != 0; }
    [[nodiscard]] uint32_t first_byte_of(uint32_t thread) const {
        return (thread * stride + thread / 16 * gap + offset) * bytes % (4 * words);
    }
};

std::vector<Reach> random_reaches(std::mt19937& random) {
    constexpr uint32_t strides[] = {0, 1, 1, 3, 31, 31, 31, 33, 64, 128, 256};
    std::vector<Reach> reaches(2 + random() % 4);
    const uint32_t usual = strides[random() % std::size(strides)];
    constexpr uint32_t sizes[] = {1, 2, 4, 4, 4, 8, 16};
    const uint32_t usual_size = sizes[random() % std::size(sizes)];
    const uint32_t gap = random() % 3 == 0 ? 48 : 0;
    uint32_t barriers = 0;
    for (Reach& reach : reaches) {
        barriers += random() % 2;
        const uint32_t stride = random() % 4 == 0 ? strides[random() % std::size(strides)] : usual;
        const uint32_t neighbour = random() % 2 == 0 ? 0 : random() % 70;
        const auto any_lane = [&] { return 1U << random() % 32; };
        const uint32_t one_maker = any_lane();
        const uint32_t few = random() % 2 == 0 ? one_maker | any_lane() : 0 - one_maker;
        const uint32_t makers = random() % 2 == 0 ? UINT32_MAX : few;
        const uint32_t bytes = random() % 4 == 0 ? sizes[random() % std::size(sizes)] : usual_size;
        reach = {static_cast<Kind>(random() % 3), stride, neighbour * stride, makers, barriers, gap, bytes};
        reach.bytes = reach.kind == Kind::add ? 4 : bytes;
    }
    return reaches;
}

struct Rules {
    bool is_shared = false;
    bool are_warps_in_order = false;
    bool needs_certainty = false;  ///< Two stores may agree on the bytes that they share, unless each has a whole word.
};

/// Of accesses of kinds that can.
bool do_race(const Reach& first, uint32_t one, const Reach& second, uint32_t other, Rules rules) {
    const bool is_same_group = one / threads == other / threads;
    const bool is_ordered = one == other || (is_same_group && first.barriers_before != second.barriers_before) ||
                            (rules.are_warps_in_order && one / 32 == other / 32 && &first != &second);
    const bool overlap = first.first_byte_of(one) < second.first_byte_of(other) + second.bytes &&
                         second.first_byte_of(other) < first.first_byte_of(one) + first.bytes;
    return overlap && first.is_made_by(one) && second.is_made_by(other) && !is_ordered &&
           (is_same_group || !rules.is_shared);
}

bool has_race(const std::vector<Reach>& reaches, Rules rules) {
    bool found = false;
    for (auto first = reaches.begin(); first != reaches.end(); ++first) {
        for (auto second = first; second != reaches.end(); ++second) {
            const bool may_agree = rules.needs_certainty && std::min(first->bytes, second->bytes) < 4;
            const bool may_race = first->kind != second->kind || (first->kind == Kind::store && !may_agree);
            for (uint32_t pair = 0; may_race && !found && pair < groups * threads * groups * threads; ++pair) {
                found |= do_race(*first, pair / (groups * threads), *second, pair % (groups * threads), rules);
            }
        }
    }
    return found;
}

std::string access_of(const Reach& reach, std::string_view space) {
    const std::string type =
        reach.bytes > 4 ? fmt::format("v{}.u32", reach.bytes / 4) : fmt::format("u{}", 8 * reach.bytes);
    const std::string_view data = reach.bytes == 16 ? "{y, y1, y2, y3}" : (reach.bytes == 8 ? "{y, y1}" : "y");
    const std::string copies = "mov.u32 y1, y; mov.u32 y2, y; mov.u32 y3, y;";
    switch (reach.kind) {
        case Kind::load:
            return copies + fmt::format(R"(@again ld.{}.{} {}, [place];
                add.u32 sum, sum, y; add.u32 sum, sum, y1; add.u32 sum, sum, y2; add.u32 sum, sum, y3;)",
                                        space, type, data);
        case Kind::store: return copies + fmt::format("@again st.{}.{} [place], {};", space, type, data);
        default: return fmt::format("@again red.{}.add.u32 [place], 1;", space);
    }
}

/// Each store has a value of its own. The compiler cannot see that `round` is 0, so it drops and joins no access.
std::string code_of(const std::vector<Reach>& reaches, bool is_shared) {
    const std::string_view space = is_shared ? "shared" : "global";
    std::string body =
        fmt::format(R"(.shared .align 16 .b32 tile[{0}]; .reg .b32 t, sum, y1, y2, y3; .reg .b64 base, place;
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
        body += fmt::format(R"(mad.lo.u32 x, t, {0}, {1}; shr.u32 y, t, 4; mad.lo.u32 x, y, {5}, x;
            mad.lo.u32 x, round, {4}, x; rem.u32 x, x, {2}; mad.wide.u32 place, x, {6}, base;
            rem.u32 y, t, 32; shr.u32 y, {3}, y; and.b32 y, y, 1; setp.ne.u32 again, y, 0;
            mad.lo.u32 y, t, 0x10000, {4}000;)",
                            reach.stride, reach.offset, 4 * words / reach.bytes, reach.makers, ++number, reach.gap,
                            reach.bytes);
        body += access_of(reach, space);
    }
    return kernel_with(body + fmt::format("mad.wide.u32 own, t, 4, at; st.global.u32 [own+{}], sum;", 4 * words + 128));
}

void check_random_kernels(const char* device_name, unsigned kernels, bool are_warps_in_order) {
    const std::shared_ptr<Device> device = open_device(device_name);
    std::mt19937 random(1);
    unsigned racy = 0;
    for (unsigned index = 0; index < kernels; ++index) {
        const std::vector<Reach> reaches = random_reaches(random);
        const Rules rules{index % 2 == 0, are_warps_in_order, true};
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
    check_random_kernels("model", is_sanitized ? 20 : 120, true);
}

}  // namespace
}  // namespace assay::test::random_races
