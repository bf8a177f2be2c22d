#include "model/hazards/spreads.hpp"

#include <bit>
#include <span>
#include <vector>

#include "model/hazards/histories.hpp"

namespace assay::model::hazards {
namespace {

constexpr auto is_dense = [](const Spread* spread, uint32_t bytes) {
    const unsigned first = std::countr_zero(spread->lanes);
    uint32_t expected = spread->offsets[first] - first * bytes;
    uint32_t gaps = 0;
    for (unsigned lane = 0; lane < warp_size; ++lane, expected += bytes) {
        gaps |= (spread->offsets[lane] ^ expected) & ((spread->lanes & lane_bits[lane]) != 0 ? UINT32_MAX : 0);
    }
    return gaps == 0;
};

void list_lanes(const Touch& touch, const Spread& spread, uint32_t lanes, std::vector<Touch>& list) {
    Touch own = touch;
    own.lanes = 1;
    for (; lanes != 0; lanes &= lanes - 1) {
        const unsigned lane = std::countr_zero(lanes);
        Touch& listed = list.emplace_back(own);
        listed.memory = spread.memory_of(touch, lane);
        listed.address = touch.address + spread.offsets[lane];
        listed.lane = touch.lane + lane;
    }
}

class SpreadTaker {
public:
    SpreadTaker(Context& context, Meetings& meetings, Histories& histories, const Touches& touches)
        : context_(context), meetings_(meetings), histories_(histories), touches_(touches) {}

    void take_all() {
        while (index_ < touches_.all.size()) {
            touches_.all[index_].lanes == 0 ? take_spreads() : take_others();
        }
    }

private:
    /// Takes the touches as far as the next that has a spread.
    void take_others() {
        const std::byte* const old = touches_.overwritten.data() + overwritten_;
        size_t bytes = 0;
        own_.all.clear();
        for (; index_ < touches_.all.size() && touches_.all[index_].lanes != 0; ++index_) {
            const Touch& touch = own_.all.emplace_back(touches_.all[index_]);
            bytes += touch.access == Access::write ? touch.bytes : 0;
        }
        own_.overwritten.assign(old, old + bytes);
        gather_runs(own_, context_, meetings_, histories_);
        overwritten_ += bytes;
    }

    /// Takes the next touch, which has a spread, and any that go with it.
    void take_spreads() {
        const Touch& touch = touches_.all[index_];
        if (index_ >= end_of_short_stretch_ && histories_.takes_stretches(touch) && take_stretch()) {
            return;
        }
        const Spread& spread = touches_.spreads[spreads_++];
        const size_t bytes_each = touch.access == Access::write ? touch.bytes : 0;
        if (const uint32_t left = histories_.take_spread(touch, spread); left != 0) {
            own_.all.clear();
            list_lanes(touch, spread, left, own_.all);
            // Of a write, it is the last lanes that are left.
            const std::byte* const old = touches_.overwritten.data() + overwritten_;
            own_.overwritten.assign(old + bytes_each * std::popcount(spread.lanes & ~left),
                                    old + bytes_each * std::popcount(spread.lanes));
            gather_runs(own_, context_, meetings_, histories_);
        }
        overwritten_ += bytes_each == 0 ? 0 : bytes_each * std::popcount(spread.lanes);
        ++index_;
    }

    /// For spreads in which many neighbouring lanes each reach the next bytes. Returns whether it found those.
    bool take_stretch() {
        constexpr size_t fewest_bytes = 1024;
        const std::span<const Spread> spreads = std::span(touches_.spreads).subspan(spreads_);
        Touch whole = touches_.all[index_];
        const unsigned first = std::countr_zero(spreads.front().lanes);
        whole.memory += spreads.front().offsets[first];
        whole.address += spreads.front().offsets[first];
        whole.lane += first;
        size_t count = 0;
        for (; index_ + count < touches_.all.size(); ++count) {
            const Touch& next = touches_.all[index_ + count];
            if (next.lanes != 0 || next.space != whole.space || next.access != whole.access ||
                !goes_on_with(whole, next, spreads[count])) {
                break;
            }
            whole.lanes += std::popcount(spreads[count].lanes);
        }
        whole.bytes *= whole.lanes;
        if (whole.bytes < fewest_bytes) {
            end_of_short_stretch_ = index_ + count;
            return false;
        }
        own_.all.assign(1, whole);
        const std::byte* const old = touches_.overwritten.data() + overwritten_;
        own_.overwritten.assign(old, old + (whole.access == Access::write ? whole.bytes : 0));
        gather_runs(own_, context_, meetings_, histories_);
        overwritten_ += own_.overwritten.size();
        index_ += count;
        spreads_ += count;
        return true;
    }

    /// Whether the spread's lanes and bytes come next after those of `whole`, which has the bytes of one lane.
    [[nodiscard]] bool goes_on_with(const Touch& whole, const Touch& touch, const Spread& spread) const {
        const unsigned first = std::countr_zero(spread.lanes);
        const size_t done = size_t{whole.bytes} * whole.lanes;
        const uint32_t from_first = spread.lanes >> first;
        return touch.lane + first == whole.lane + whole.lanes && (from_first & (from_first + 1)) == 0 &&
               touch.address + spread.offsets[first] == whole.address + done &&
               spread.memory_of(touch, first) == whole.memory + done &&
               (context_.threads.strand_of(touch.lane / warp_size, spread.lanes).lanes & spread.lanes) ==
                   spread.lanes &&
               vectorised(is_dense, &spread, touch.bytes);
    }

    Context& context_;
    Meetings& meetings_;
    Histories& histories_;
    const Touches& touches_;
    Touches& own_ = histories_.spare_list();
    size_t index_ = 0;
    size_t end_of_short_stretch_ = 0;

    // Of the touches before the index.
    size_t spreads_ = 0;
    size_t overwritten_ = 0;
};

}  // namespace

void list_lanes(Touches& touches) {
    if (touches.spreads.empty()) {
        return;
    }
    std::vector<Touch> list;
    list.reserve(touches.all.size() + touches.spreads.size() * warp_size);
    const Spread* spread = touches.spreads.data();
    for (const Touch& touch : touches.all) {
        if (touch.lanes == 0) {
            list_lanes(touch, *spread, spread->lanes, list);
            ++spread;
        } else {
            list.push_back(touch);
        }
    }
    touches.all = std::move(list);
    touches.spreads.clear();
}

void share_out(const Touches& touches, Context& context, Meetings& meetings, Histories& histories) {
    if (touches.spreads.empty()) {
        return gather_runs(touches, context, meetings, histories);
    }
    SpreadTaker(context, meetings, histories, touches).take_all();
}

}  // namespace assay::model::hazards
