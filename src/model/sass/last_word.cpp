#include "model/sass/last_word.hpp"

#include <cstring>
#include <mutex>
#include <span>

namespace assay::model::sm90 {
namespace {

constexpr size_t word_bytes = sizeof(uint32_t);

/// How much of an aligned word is in its buffer, if that is a part. Otherwise 0.
size_t bytes_of_last_word(const Batch& batch, uint64_t address) {
    const Region* const region = batch.launch().find_global(address);
    const bool is_cut = region != nullptr && address % word_bytes == 0 && region->holds(address, 1) &&
                        !region->holds(address, word_bytes);
    return is_cut ? region->base + region->bytes.size() - address : 0;
}

/// `take(batch, lane, bytes)` does the access of such a word, or returns false to leave it to the usual action.
template <typename Take>
void divert_last_words(Builder& builder, Space space, const LaneAddresses& address, Access access, Take take) {
    if (!builder.registers.swaps_words || (space != Space::global && space != Space::generic)) {
        return;
    }
    Action& action = builder.step().actions.back();
    action = [=, usual = std::move(action)](Batch& batch) {
        if (batch.launch().memory->are_whole_words()) {
            return usual(batch);
        }
        const auto is_left = [&](size_t lane) {
            const uint64_t where = address.at(batch, lane);
            const size_t bytes = bytes_of_last_word(batch, where);
            return bytes == 0 ||
                   !take(batch, lane,
                         std::span(batch.memory().reach(space, lane, where, bytes, access, word_bytes), bytes));
        };
        batch.act_where(is_left, usual);
    };
}

std::mutex last_words_mutex;

uint32_t word_of(std::span<const std::byte> bytes) {
    uint32_t word = 0;
    std::memcpy(&word, bytes.data(), bytes.size());
    return word;
}

}  // namespace

void let_load_reach_last_word(Builder& builder, Space space, const LaneAddresses& address, Word result) {
    divert_last_words(builder, space, address, Access::read,
                      [result](Batch& batch, size_t lane, std::span<std::byte> bytes) {
                          const std::lock_guard lock(last_words_mutex);
                          batch[result][lane] = word_of(bytes);
                          return true;
                      });
}

void let_swap_reach_last_word(Builder& builder, Space space, const LaneAddresses& address, Wide expected,
                              Wide replacement, Wide old) {
    divert_last_words(builder, space, address, Access::update,
                      [=](Batch& batch, size_t lane, std::span<std::byte> bytes) {
                          const uint64_t wanted = batch[replacement][lane];
                          if (wanted >> 8 * bytes.size() != 0) {
                              return false;
                          }
                          const std::lock_guard lock(last_words_mutex);
                          batch[old][lane] = word_of(bytes);
                          if (batch[old][lane] == batch[expected][lane]) {
                              std::memcpy(bytes.data(), &wanted, bytes.size());
                              batch.memory().note_change(Space::global);
                          }
                          return true;
                      });
}

}  // namespace assay::model::sm90
