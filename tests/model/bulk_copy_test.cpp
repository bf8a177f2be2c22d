// Bulk and tensor copies, held to the PTX manual. Those that are valid run on a Hopper GPU too.

#include <fmt/format.h>

#include <numeric>
#include <random>

#include "harness.hpp"

namespace assay::test {
namespace {

constexpr size_t tile_bytes = 8192;

struct TwoMemories {
    std::vector<uint8_t> global;
    std::vector<uint8_t> shared = std::vector<uint8_t>(tile_bytes);
};

/// One warp, whose `tile` starts and ends as the shared one of the memories. `at` is the global one.
std::string kernel_around(const std::string& body) {
    return fmt::format(R"(.version 8.3
        .target sm_90a
        .address_size 64
        .global .align 128 .b8 finished[128];
        .visible .entry k(.param .u64 p, .param .u64 q) {{
        .shared .align 1024 .b8 tile[{0}]; .shared .align 128 .b8 draft[128]; .shared .align 8 .b64 gate;
        .reg .b64 at, kept, far, map; .reg .b32 lane, n, near, x; .reg .pred first, more;
        ld.param.u64 at, [p]; ld.param.u64 kept, [q]; mov.u32 lane, %tid.x; setp.eq.u32 first, lane, 0;
        mov.u32 n, lane;
        fill: mad.wide.u32 far, n, 4, kept; mov.u32 near, tile; mad.lo.u32 near, n, 4, near;
        ld.global.u32 x, [far]; st.shared.u32 [near], x; add.u32 n, n, 32; setp.lt.u32 more, n, {0} / 4; @more bra fill;
        mov.u32 near, draft; mad.lo.u32 near, lane, 4, near; st.shared.u32 [near], 0;
        @first mbarrier.init.shared.b64 [gate], 1; fence.proxy.async; bar.sync 0;
        {1}
        cp.async.bulk.commit_group; cp.async.bulk.wait_group 0; bar.sync 0; mov.u32 n, lane;
        empty: mad.wide.u32 far, n, 4, kept; mov.u32 near, tile; mad.lo.u32 near, n, 4, near;
        ld.shared.u32 x, [near]; st.global.u32 [far], x; add.u32 n, n, 32; setp.lt.u32 more, n, {0} / 4; @more bra empty;
        }})",
                       tile_bytes, body);
}

std::string awaited(const std::string& copy, size_t bytes) {
    return fmt::format(R"(@first mbarrier.arrive.expect_tx.shared.b64 _, [gate], {}; {};
        wait: mbarrier.try_wait.parity.shared.b64 more, [gate], 0; @!more bra wait;)",
                       bytes, copy);
}

const std::string load_of_a_run = "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes";

struct TensorCase {
    struct Dimension {
        int size = 1;
        int stride_bytes = 0;
        int box = 1;
        int step = 1;
        int corner = 0;

        [[nodiscard]] int taken() const { return (box + step - 1) / step; }
    };

    int element_bytes = 4;
    int type = 2;  // As `tensormap.replace` numbers them.
    int swizzle = 0;
    int tile_offset = 0;
    std::vector<Dimension> dimensions;
    std::string last_change;

    [[nodiscard]] int elements() const {
        return std::accumulate(dimensions.begin(), dimensions.end(), 1,
                               [](int count, const Dimension& dimension) { return count * dimension.taken(); });
    }

    [[nodiscard]] std::string map_made() const {
        const auto set = [](std::string_view field, const std::string& values) {
            return fmt::format("@first tensormap.replace.tile.{}.shared::cta.b1024.b{} [draft], {};\n", field,
                               field == "global_address" || field == "global_stride" ? 64 : 32, values);
        };
        std::string code = set("global_address", "at") + set("rank", std::to_string(dimensions.size() - 1)) +
                           set("elemtype", std::to_string(type)) + set("swizzle_mode", std::to_string(swizzle));
        for (size_t index = 0; index < dimensions.size(); ++index) {
            code += set("global_dim", fmt::format("{}, {}", index, dimensions[index].size)) +
                    set("box_dim", fmt::format("{}, {}", index, dimensions[index].box)) +
                    set("element_stride", fmt::format("{}, {}", index, dimensions[index].step));
            if (index > 0) {
                code += set("global_stride", fmt::format("{}, {}", index - 1, dimensions[index].stride_bytes));
            }
        }
        return code + last_change + R"(bar.sync 0; mov.u64 map, finished;
            tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [map], [draft], 128;
            cvta.global.u64 map, map; fence.proxy.tensormap::generic.acquire.gpu [map], 128; bar.sync 0;)";
    }

    [[nodiscard]] std::string place() const {
        std::vector<int> corner;
        std::ranges::transform(dimensions, std::back_inserter(corner), &Dimension::corner);
        return fmt::format("[map, {{{}}}]", fmt::join(corner, ", "));
    }

    [[nodiscard]] std::string load() const {
        return map_made() + awaited(fmt::format("@first cp.async.bulk.tensor.{}d.shared::cluster.global.mbarrier::"
                                                "complete_tx::bytes [tile+{}], {}, [gate]",
                                                dimensions.size(), tile_offset, place()),
                                    static_cast<size_t>(elements()) * element_bytes);
    }

    [[nodiscard]] std::string store(const std::string& update = "") const {
        return map_made() +
               fmt::format("@first cp{}.async.bulk.tensor.{}d.global.shared::cta{}.bulk_group {}, [tile+{}];",
                           update.empty() ? "" : ".reduce", dimensions.size(), update, place(), tile_offset);
    }

    /// Calls `visit(offset in the tile, offset in the tensor if it is inside)` for each byte of the box.
    void for_each_byte(const std::function<void(int, std::optional<int>)>& visit) const {
        // The manual's tables: piece p of line l lies at p ^ l, and the pattern repeats after so many lines.
        const int lines = 1 << swizzle;
        for (int byte = 0; byte < elements() * element_bytes; ++byte) {
            int rest = byte / element_bytes;
            int offset = byte % element_bytes;
            bool is_inside = true;
            for (const Dimension& dimension : dimensions) {
                const int place = dimension.corner + rest % dimension.taken() * dimension.step;
                is_inside = is_inside && place >= 0 && place < dimension.size;
                offset += place * dimension.stride_bytes;
                rest /= dimension.taken();
            }
            const int line = (tile_offset + byte) / 128;
            visit(line * 128 + (byte % 128 / 16 ^ line % lines) * 16 + byte % 16,
                  is_inside ? std::optional(offset) : std::nullopt);
        }
    }
};

TensorCase random_case(std::mt19937& random, bool stores) {
    const auto between = [&](int least, int most) { return least + static_cast<int>(random() % (most - least + 1)); };
    constexpr std::pair<int, int> types[] = {{0, 1}, {1, 2}, {2, 4}, {4, 8}, {6, 2}, {7, 4}, {9, 8}, {10, 2}};
    const auto [type, element_bytes] = types[random() % std::size(types)];
    TensorCase made{element_bytes, type, between(0, 3), 128 * between(0, 7)};
    const int in_piece = 16 / element_bytes;
    const int pieces = between(1, 9);
    made.dimensions = {{.size = pieces * in_piece - (stores ? 0 : between(0, in_piece - 1)),
                        .stride_bytes = element_bytes,
                        .box = in_piece * (made.swizzle == 0 ? between(1, 5) : 1 << made.swizzle),
                        .corner = in_piece * between(stores ? 0 : -1, pieces - 1)}};
    for (int rank = between(1, 5), stride = 16 * pieces; std::ssize(made.dimensions) < rank;) {
        const int size = between(1, 5);
        stride += 16 * between(0, 1);
        made.dimensions.push_back(
            {size, stride, between(1, rank < 4 ? 7 : 2), between(1, 4) / 3 + 1, between(stores ? 0 : -1, size - 1)});
        stride *= size;
    }
    return made;
}

TensorCase plain_case() {
    return {.dimensions = {{16, 4, 8}, {4, 64, 2}}};
}

class BulkCopies : public OnEachDevice {
protected:
    TwoMemories random_memories(size_t global_bytes) {
        TwoMemories memories{std::vector<uint8_t>(global_bytes)};
        std::ranges::generate(memories.global, std::ref(random));
        std::ranges::generate(memories.shared, std::ref(random));
        return memories;
    }

    [[nodiscard]] TwoMemories after(const std::string& body, TwoMemories memories) const {
        Launch launch{.module = Module(kernel_around(body)), .kernel = "k", .group = {32}};
        launch.add_buffer({std::as_writable_bytes(std::span(memories.global))});
        launch.add_buffer({std::as_writable_bytes(std::span(memories.shared))});
        device->run(launch);
        return memories;
    }

    void expect_change(const std::string& body, const TwoMemories& before, const TwoMemories& expected) const {
        const TwoMemories found = after(body, before);
        EXPECT_TRUE(found.global == expected.global && found.shared == expected.shared) << body;
    }

    /// The first element after a reduction of 16 bytes, of which the others are zeros.
    [[nodiscard]] uint64_t reduced(const std::string& update, uint64_t old, uint64_t value) const {
        TwoMemories memories{std::vector<uint8_t>(16)};
        std::memcpy(memories.global.data(), &old, sizeof old);
        std::memcpy(memories.shared.data(), &value, sizeof value);
        const TwoMemories found = after(
            "@first cp.reduce.async.bulk.global.shared::cta.bulk_group." + update + " [at], [tile], 16;", memories);
        std::memcpy(&old, found.global.data(), sizeof old);
        return old;
    }

    std::mt19937 random{1};
};

ASSAY_ON_EACH_HOPPER(BulkCopies);

TEST_P(BulkCopies, MoveRunsBothWays) {
    const TwoMemories before = random_memories(4096);
    TwoMemories loaded = before;
    std::copy_n(&before.global[48], 2000, &loaded.shared[16]);
    expect_change(awaited("cp.async.bulk.prefetch.L2.global [at], 64; @first " + load_of_a_run +
                              " [tile+16], [at+48], 2000, [gate]",
                          2000),
                  before, loaded);
    TwoMemories stored = before;
    std::copy_n(&before.shared[16], 2000, &stored.global[48]);
    expect_change(
        "createpolicy.fractional.L2::evict_first.b64 map; @first "
        "cp.async.bulk.global.shared::cta.bulk_group.L2::cache_hint [at+48], [tile+16], 2000, map;",
        before, stored);
}

TEST_P(BulkCopies, AreDoneOnceForEachThread) {
    const TwoMemories before = random_memories(1024);
    TwoMemories loaded = before;
    std::copy_n(before.global.begin(), 32 * 16, loaded.shared.begin());
    expect_change(awaited("mad.wide.u32 far, lane, 16, at; mov.u32 near, tile; mad.lo.u32 near, lane, 16, near;" +
                              load_of_a_run + " [near], [far], 16, [gate]",
                          size_t{32} * 16),
                  before, loaded);
    TwoMemories ones{std::vector<uint8_t>(16)};
    ones.shared[0] = 1;
    EXPECT_EQ(after("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [at], [tile], 16;", ones).global[0],
              32);
}

TEST_P(BulkCopies, Reduce) {
    EXPECT_EQ(reduced("add.u64", 0xffffffff, 1), 0x100000000);
    EXPECT_EQ(reduced("add.u32", 0xffffffff, 2), 1);
    EXPECT_EQ(reduced("min.s32", 5, 0xffffffff), 0xffffffff);
    EXPECT_EQ(reduced("min.u32", 5, 0xffffffff), 5);
    EXPECT_EQ(reduced("max.s64", UINT64_MAX, 7), 7);
    EXPECT_EQ(reduced("inc.u32", 9, 9), 0);
    EXPECT_EQ(reduced("dec.u32", 0, 9), 9);
    EXPECT_THAT((Bits{reduced("and.b32", 6, 3), reduced("or.b64", 6, 3), reduced("xor.b32", 6, 3)}),
                ElementsAre(2, 7, 5));
    EXPECT_EQ(reduced("add.f32", 0x4b800000, 0x40400000), 0x4b800002);  // 2^24 + 3 is a tie.
    EXPECT_EQ(reduced("add.f64", 0x3ff0000000000000, 0x4000000000000000), 0x4008000000000000);
    EXPECT_EQ(reduced("add.noftz.f16", 0x3c000001, 0x3c000002), 0x40000003);
    EXPECT_EQ(reduced("max.bf16", 0xbf803f80, 0xc0004000), 0xbf804000);
}

TEST_P(BulkCopies, LoadBoxesWithZerosOutsideTheTensor) {
    for (int round = 0; round < 40; ++round) {
        const TensorCase tensor = random_case(random, false);
        const TwoMemories before = random_memories(1 << 18);
        TwoMemories expected = before;
        tensor.for_each_byte(
            [&](int near, std::optional<int> far) { expected.shared.at(near) = far ? before.global.at(*far) : 0; });
        expect_change(tensor.load(), before, expected);
    }
}

TEST_P(BulkCopies, StoreOnlyWhatIsInsideTheTensor) {
    for (int round = 0; round < 40; ++round) {
        const TensorCase tensor = random_case(random, true);
        const bool flips = tensor.type == 2 || tensor.type == 4;
        const TwoMemories before = random_memories(1 << 18);
        TwoMemories expected = before;
        tensor.for_each_byte([&](int near, std::optional<int> far) {
            if (far) {
                expected.global.at(*far) = before.shared.at(near) ^ (flips ? before.global.at(*far) : 0);
            }
        });
        expect_change(tensor.store(flips ? ".xor" : ""), before, expected);
    }
}

class BadBulkCopies : public BulkCopies {
protected:
    std::string failure(const std::string& body) {
        return failure_of([&] { std::ignore = after(body, random_memories(256)); });
    }

    std::string failure_with(const std::function<void(TensorCase&)>& change, bool stores = false) {
        TensorCase tensor = plain_case();
        change(tensor);
        return failure(stores ? tensor.store() : tensor.load());
    }
};

ASSAY_ON_BOTH_MODELS(BadBulkCopies);

TEST_P(BadBulkCopies, AreFaultsThatNameTheCause) {
    const auto load = [&](const char* operands) { return failure(load_of_a_run + operands); };
    EXPECT_THAT(load(" [tile], [at+8], 16, [gate];"), fails(3, "misaligned", "multiple of 16"));
    EXPECT_THAT(load(" [tile+4], [at], 16, [gate];"), fails(3, "misaligned", "shared"));
    EXPECT_THAT(load(" [tile], [at+16], 256, [gate];"), fails(3, "reads 256 bytes", "past the end"));
    EXPECT_THAT(load(" [tile+8192], [at], 256, [gate];"), fails(3, "writes 256 bytes", "shared"));

    EXPECT_EQ(failure_with([](TensorCase&) {}), "no error");
    EXPECT_THAT(failure_with([](TensorCase& it) { it.tile_offset = 64; }), fails(3, "multiple of 128"));
    EXPECT_THAT(failure_with([](TensorCase& it) { it.dimensions[0].corner = 1; }),
                fails(3, "starts a box at element 1"));
    EXPECT_THAT(failure_with([](TensorCase& it) { it.dimensions[0].box = 3; }), fails(3, "invalid", "12 bytes"));
    EXPECT_THAT(failure_with([](TensorCase& it) { it.dimensions[1].stride_bytes = 256; }), fails(3, "past the end"));
    EXPECT_THAT(failure_with([](TensorCase& it) { it.dimensions[1].corner = -1; }, true), fails(3, "negative"));
    EXPECT_THAT(failure_with([](TensorCase& it) {
                    it.dimensions[0].box = 16;
                    it.swizzle = 1;
                }),
                fails(3, "invalid", "swizzle"));
    EXPECT_THAT(failure_with([](TensorCase& it) {
                    it.last_change = "@first tensormap.replace.tile.rank.shared::cta.b1024.b32 [draft], 0;";
                }),
                fails(3, "2 coordinates"));
}

}  // namespace
}  // namespace assay::test
