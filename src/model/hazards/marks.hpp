#pragma once

// Where each thread reaches another line, a record for each would be slow and large. Such accesses are kept by word.

#include <memory>
#include <vector>

#include "model/hazards/records.hpp"

namespace assay::model::hazards {

/// One thread's plain access to a whole word, or its atomic of the device's scope.
class Mark {
public:
    Mark() = default;

    /// Of the warp's first lane. They must fit.
    Mark(Subject subject, uint32_t step, Time time)
        : bits_(uint64_t{subject.group} << group_at | uint64_t{subject.warp} << warp_at | uint64_t{step} << step_at |
                time) {}

    [[nodiscard]] static bool fits(uint64_t group, uint32_t step, Time time) {
        return group >> (64 - group_at) == 0 && step >> (access_at - step_at) == 0 && time >> step_at == 0;
    }

    [[nodiscard]] Mark with(Access access, unsigned lane) const {
        Mark mark = *this;
        mark.bits_ |= uint64_t{lane} << lane_at | static_cast<uint64_t>(access) << access_at;
        return mark;
    }

    [[nodiscard]] Time time() const { return field(0, step_at); }
    [[nodiscard]] uint32_t step() const { return field(step_at, access_at); }
    [[nodiscard]] Access access() const { return static_cast<Access>(field(access_at, lane_at)); }
    [[nodiscard]] uint32_t lanes() const { return 1U << field(lane_at, warp_at); }
    [[nodiscard]] Subject subject() const {
        return {field(group_at, 64), Agent::thread, static_cast<uint8_t>(field(warp_at, group_at))};
    }

    /// 0 for one of the same warp, 1 for the same group, and otherwise 2.
    [[nodiscard]] unsigned distance_to(Mark other) const {
        const uint64_t differences = bits_ ^ other.bits_;
        return (differences >> warp_at != 0 ? 1 : 0) + (differences >> group_at != 0 ? 1 : 0);
    }

    [[nodiscard]] Record record(uint32_t command, unsigned word) const;

private:
    // The first bit of each field. The time comes before them.
    static constexpr unsigned step_at = 17;
    static constexpr unsigned access_at = 32;
    static constexpr unsigned lane_at = 34;
    static constexpr unsigned warp_at = 39;
    static constexpr unsigned group_at = 44;

    [[nodiscard]] uint32_t field(unsigned first, unsigned end) const { return bit_field(bits_, first, end - first); }

    uint64_t bits_;
};

/// Of some lines, for one command. A word has up to two, the older first. They come after all the records of that word
/// which they could race with.
class Marks {
public:
    explicit Marks(size_t lines) : used_(lines), first_(std::make_unique_for_overwrite<Mark[]>(lines * line_words)) {}

    /// A bit for each word of the line that has any.
    [[nodiscard]] uint32_t words_in(size_t line) const { return used_[line].first; }

    // Words count from the start of the first line. These are null where there is none.
    [[nodiscard]] const Mark* first_of(size_t word) const {
        return (used_[word / line_words].first & bit_of(word)) != 0 ? &first_[word] : nullptr;
    }
    [[nodiscard]] const Mark* second_of(size_t word) const {
        return (used_[word / line_words].second & bit_of(word)) != 0 ? &second_[word] : nullptr;
    }

    [[nodiscard]] bool is_read_by_two_groups(size_t word) const {
        return second_of(word) != nullptr && first_[word].access() == Access::read &&
               second_[word].access() == Access::read && first_[word].distance_to(second_[word]) == 2;
    }

    template <typename Visit>
    void for_each_of(size_t word, const Visit& visit) const {
        for (const Mark* const mark : {first_of(word), second_of(word)}) {
            if (mark != nullptr) {
                visit(*mark);
            }
        }
    }

    void set(size_t word, Mark only) {
        Used& used = used_[word / line_words];
        used = {used.first | bit_of(word), used.second & ~bit_of(word)};
        first_[word] = only;
    }

    /// For a word that has one already.
    void set(size_t word, Mark first, Mark second) {
        if (!second_) {
            second_ = std::make_unique_for_overwrite<Mark[]>(used_.size() * line_words);
        }
        used_[word / line_words].second |= bit_of(word);
        first_[word] = first;
        second_[word] = second;
    }

    void drop(size_t line, uint32_t words = UINT32_MAX) {
        used_[line] = {used_[line].first & ~words, used_[line].second & ~words};
    }

    [[nodiscard]] const Mark* place_of_firsts() const { return first_.get(); }

private:
    struct Used {
        uint32_t first = 0;
        uint32_t second = 0;
    };

    static uint32_t bit_of(size_t word) { return 1U << word % line_words; }

    std::vector<Used> used_;
    std::unique_ptr<Mark[]> first_;
    std::unique_ptr<Mark[]> second_;
};

/// Calls `visit(word)` for each bit.
template <typename Visit>
void for_each_word_in(uint32_t words, const Visit& visit) {
    for (; words != 0; words &= words - 1) {
        visit(static_cast<unsigned>(std::countr_zero(words)));
    }
}

}  // namespace assay::model::hazards
