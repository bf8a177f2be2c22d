#include "model/hazards/facts.hpp"

#include <algorithm>
#include <bit>

#include "support/bits.hpp"

namespace assay::model::hazards {

/// Of a Patricia tree. All keys below a node share its key, but for their `free_bits` lowest. A leaf has none free.
struct Facts::Node {
    uint64_t key = 0;
    unsigned free_bits = 0;

    [[nodiscard]] bool covers(uint64_t other) const { return (other ^ key) >> free_bits == 0; }
    [[nodiscard]] size_t side_of(uint64_t other) const { return bit_field(other, free_bits - 1, 1); }
};

namespace {

using Node = Facts::Node;
using Tree = std::shared_ptr<const Node>;

struct Leaf : Node {
    LaneTimes times;
};

struct Fork : Node {
    std::array<Tree, 2> sides;
};

constexpr unsigned warp_bits = 8;
constexpr unsigned agent_bits = 16;

uint64_t key_of(Subject subject) {
    return (uint64_t{subject.group} << agent_bits | static_cast<uint16_t>(subject.agent)) << warp_bits | subject.warp;
}

Subject subject_of(uint64_t key) {
    return {static_cast<uint32_t>(key >> (agent_bits + warp_bits)),
            static_cast<Agent>(bit_field(key, warp_bits, agent_bits)), static_cast<uint8_t>(key)};
}

const std::array<Tree, 2>& sides_of(const Node& fork) {
    return static_cast<const Fork&>(fork).sides;
}

const LaneTimes& times_in(const Node& leaf) {
    return static_cast<const Leaf&>(leaf).times;
}

Tree joined_leaves(const Tree& a, const Tree& b) {
    LaneTimes times = times_in(*a);
    raise_to(times, times_in(*b));
    if (times == times_in(*a) || times == times_in(*b)) {
        return times == times_in(*b) ? b : a;
    }
    return std::make_shared<Leaf>(Leaf{*a, times});
}

/// It gives one of the two itself if that has all, so that later joins end at once. `b` is preferred.
Tree joined(const Tree& a, const Tree& b) {
    if (a == b || !a || !b) {
        return a ? a : b;
    }
    const Tree& wide = a->free_bits >= b->free_bits ? a : b;
    const Tree& narrow = a->free_bits >= b->free_bits ? b : a;
    if (!wide->covers(narrow->key)) {
        const Node top{a->key, static_cast<unsigned>(std::bit_width(a->key ^ b->key))};
        return std::make_shared<Fork>(Fork{top, top.side_of(a->key) == 0 ? std::array{a, b} : std::array{b, a}});
    }
    if (wide->free_bits == 0) {
        return joined_leaves(a, b);
    }
    std::array<Tree, 2> sides = sides_of(*wide);
    if (a->free_bits == b->free_bits) {
        sides = {joined(sides[0], sides_of(*b)[0]), joined(sides[1], sides_of(*b)[1])};
        if (sides == sides_of(*b)) {
            return b;
        }
    } else {
        Tree& side = sides[wide->side_of(narrow->key)];
        side = joined(side, narrow);
    }
    return sides == sides_of(*wide) ? wide : std::make_shared<Fork>(Fork{*wide, std::move(sides)});
}

void visit_range(const Node& node, uint64_t first, uint64_t end,
                 const std::function<void(Subject, const LaneTimes&)>& visit) {
    if ((node.key | low_bits(node.free_bits)) < first || (node.key & ~low_bits(node.free_bits)) >= end) {
        return;
    }
    if (node.free_bits == 0) {
        return visit(subject_of(node.key), times_in(node));
    }
    for (const Tree& side : sides_of(node)) {
        visit_range(*side, first, end, visit);
    }
}

}  // namespace

LaneTimes times_of(uint32_t lanes, Time time) {
    LaneTimes times{};
    for (; lanes != 0; lanes &= lanes - 1) {
        times[std::countr_zero(lanes)] = time;
    }
    return times;
}

uint32_t lanes_reaching(const LaneTimes& times, Time time) {
    uint32_t lanes = 0;
    for (unsigned lane = 0; lane < warp_size; ++lane) {
        lanes |= (times[lane] >= time ? UINT32_MAX : 0) & lane_bits[lane];
    }
    return lanes;
}

void raise_to(LaneTimes& times, const LaneTimes& others) {
    std::ranges::transform(times, others, times.begin(), [](Time a, Time b) { return std::max(a, b); });
}

const LaneTimes* Facts::find(Subject subject) const {
    const uint64_t key = key_of(subject);
    const Node* node = root_.get();
    while (node != nullptr && node->free_bits != 0) {
        node = sides_of(*node)[node->side_of(key)].get();
    }
    return node != nullptr && node->key == key ? &times_in(*node) : nullptr;
}

void Facts::add(Subject subject, const LaneTimes& times) {
    root_ = joined(std::make_shared<Leaf>(Leaf{{key_of(subject)}, times}), root_);
}

void Facts::add(const Facts& others) {
    if (root_ != others.root_ && others.root_) {
        root_ = joined(root_, others.root_);
    }
}

void Facts::for_each(uint32_t first, uint32_t end, const std::function<void(Subject, const LaneTimes&)>& visit) const {
    if (root_) {
        visit_range(*root_, key_of({first, Agent::thread, 0}), key_of({end, Agent::thread, 0}), visit);
    }
}

}  // namespace assay::model::hazards
