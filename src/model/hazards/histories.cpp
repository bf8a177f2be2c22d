#include "model/hazards/histories.hpp"

#include <algorithm>

namespace assay::model::hazards {

namespace {

/// Whether so many are in the first one's line that a record is worth its while. Those of atomics stay for long.
bool starts_a_run(std::span<const Touch> touches, size_t first_byte) {
    const size_t fewest = touches.front().access == Access::update ? 8 : 4;
    const uintptr_t line = std::bit_cast<uintptr_t>(touches.front().memory) - first_byte;
    const auto is_in_line = [&](const Touch& touch) {
        return std::bit_cast<uintptr_t>(touch.memory) - line < line_bytes;
    };
    return touches.size() >= fewest && is_in_line(touches[fewest - 1]) &&
           std::ranges::all_of(touches.subspan(1, fewest - 2), is_in_line);
}

/// Of those that the plain read has whole.
uint32_t words_read_by_another_group(const Record& read, Records& reads) {
    Bytes others = 0;
    for (const Record& other : reads.all()) {
        const bool counts =
            other.command == read.command && other.subject.group != read.subject.group && !other.strength;
        others |= counts ? other.bytes : 0;
    }
    return ~words_with_any_of(~(others & read.bytes));
}

}  // namespace

void Histories::start() {
    Batch& batch = context_.batch();
    const size_t shared_lines = divide_up(batch.memory().all_shared().size(), line_bytes);
    if (shared_.size() < shared_lines) {
        shared_.resize(shared_lines);
        shared_marks_ = Marks(shared_lines);
    }
    for (size_t line = 0; line < shared_lines; ++line) {
        shared_[line].clear();
        shared_marks_.drop(line);
    }
    has_cluster_ = batch.launch().cluster().count() > 1;
    are_groups_unordered_ = !has_cluster_ && !context_.launch.code.has_acquires && !context_.launch.code.has_polls;
    can_settle_ = !context_.launch.code.has_async_proxy && !has_cluster_;
    blank_shared_.assign(shared_lines, whole_line);
    // What the chip reserves there is set up by the driver.
    const size_t reserved = batch.program().memory.reserved_shared_bytes;
    for (size_t byte = 0; byte < reserved * batch.groups(); ++byte) {
        const size_t position = byte / reserved * (reserved + batch.launch().shared_bytes) + byte % reserved;
        set_blank(Space::shared, position, bytes_from(position % line_bytes, 1), 0);
    }
    blank_local_.assign(divide_up(batch.memory().all_local().size(), line_bytes), whole_line);
}

Page* Histories::page_at(uint64_t address) {
    auto* known = std::ranges::find_if(
        regions_, [&](const KnownRegion& region) { return address - region.span.address < region.span.bytes; });
    if (known == regions_.end()) {
        const LaunchState& launch = context_.batch().launch();
        Region region = launch.workspace;
        if (launch.heap != nullptr && launch.heap->spans(address)) {
            region = launch.heap->find(address);
        } else if (!region.holds(address, 1)) {
            region = *launch.find_global(address);
        }
        // The workspace is each launch's own, and the driver's.
        const bool can_change = region.writable && region.holds(address, 1) && region.base != launch.workspace.base;
        known = &regions_.at(next_region_++ % regions_.size());
        known->span = {region.base, region.bytes.size()};
        known->area = can_change ? context_.launch.shadow.area_of(known->span) : nullptr;
    }
    return known->area ? &known->area->page_at(address) : nullptr;
}

Page* Histories::hold_page_at(uint64_t address) {
    Page* const page = page_at(address);
    if (page != nullptr && page_lock_->mutex() != &page->mutex) {
        *page_lock_ = {};  // Two at once could deadlock.
        *page_lock_ = std::unique_lock(page->mutex);
    }
    return page;
}

bool Histories::is_common_read(Access access, uint64_t address, uint32_t words) {
    const Page* const page = are_groups_unordered_ && access == Access::read ? page_at(address) : nullptr;
    return page != nullptr &&
           page->are_common(address / line_bytes % Page::lines, words, context_.launch.moment.number);
}

void Histories::note_write(Page& page) {
    if (time_of_writes_ == 0) {
        time_of_writes_ = context_.launch.shadow.tick();
    }
    page.last_writer = is_contended(page) ? nullptr : this;
    page.last_write = std::max(page.last_write, time_of_writes_);
}

void Histories::follow_blanks(Access access, Bytes bytes, Bytes& blank) {
    if (access == Access::write) {
        blank &= ~bytes;
    } else {
        sees_blanks_ |= (blank & bytes) != 0;
    }
}

void Histories::follow_blanks(Access access, Bytes bytes, Page& page, size_t line) {
    if (Bytes blank = page.blank_in(line); blank != 0) {
        follow_blanks(access, bytes, blank);
        page.set_blank(line, blank);
    }
}

size_t Histories::take_stretch(const Touch& touch, size_t first) {
    const Batch& batch = context_.batch();
    const size_t each = touch.bytes / touch.lanes;
    const size_t offset = (touch.address + first) % Page::bytes;
    const size_t count = std::min(touch.bytes - first, Page::bytes - offset);
    Page* const page = hold_page_at(touch.address + first);
    if (page == nullptr) {
        return count;
    }
    const Stretch stretch{context_.launch.moment.number,
                          context_.step,
                          context_.threads.now(),
                          static_cast<uint16_t>(offset),
                          static_cast<uint16_t>(offset + count),
                          touch.access == Access::write,
                          static_cast<uint8_t>(each),
                          static_cast<uint16_t>(batch.lanes_per_group()),
                          batch.first_group() * batch.lanes_per_group() + touch.lane + first / each};
    if (touch.address % each != 0 || context_.meaning().is_guess || (!stretch.is_write && page->has_blanks()) ||
        !page->add(stretch, context_.launch.moment)) {
        return 0;
    }
    if (stretch.is_write) {
        page->note_written(stretch.first, stretch.end);
        note_write(*page);
    }
    return count;
}

/// For an access by those lanes, now.
Histories::SharedLine& Histories::settled_line(size_t number, size_t warp, uint32_t lanes, Agent agent) {
    SharedLine& line = shared_[number];
    const Threads& threads = context_.threads;
    const uint32_t group = threads.subject_of(warp).group;
    if (can_settle_ && (line.latest != threads.now() || line.group != group || agent != Agent::thread)) {
        line.is_plain &= line.latest == 0 || line.group == group;
        if (line.is_plain && line.latest != threads.now() && line.latest <= threads.strand_of(warp, lanes).of_group) {
            line.clear();
            shared_marks_.drop(number);
        }
        line.is_plain &= agent == Agent::thread;
        line.group = group;
        line.latest = threads.now();
    }
    return line;
}

/// A pipeline waits for some readers and not for others, so there none is forgotten.
bool Histories::mark_shared(const Touch& touch, uint64_t position) {
    const size_t number = position / line_bytes;
    if (touch.space == Space::shared) {
        SharedLine& line = settled_line(number, touch.lane / warp_size, 1U << touch.lane % warp_size, Agent::thread);
        if (has_cluster_ || !marker_.mark(touch, position, shared_marks_, {&line.writes, &line.reads}, can_settle_)) {
            return false;
        }
    }
    if (Bytes& blank = (touch.space == Space::shared ? blank_shared_ : blank_local_)[number]; blank != 0) {
        follow_blanks(touch.access, bytes_from(position % line_bytes, touch.bytes), blank);
    }
    return true;
}

/// Where flags can pass data between groups, it matters who may have a line in the cache. Only records tell that.
bool Histories::mark_global(const Touch& touch, const Touch& ahead) {
    const bool minds_caches = context_.launch.code.has_acquires;
    if (minds_caches && touch.access == Access::read) {
        return false;
    }
    const auto words =
        static_cast<uint32_t>(low_bits(touch.bytes / word_bytes) << touch.address / word_bytes % line_words);
    if (is_common_read(touch.access, touch.address, words)) {
        return true;
    }
    if (ahead.space == Space::global && ahead.address / Page::bytes != touch.address / Page::bytes) {
        if (const Page* const later = page_at(ahead.address)) {
            later->prefetch_mark(ahead.address % Page::bytes);
        }
    }
    Page* const page = hold_page_at(touch.address);
    if (page == nullptr) {
        return true;
    }
    const Timeline::Moment& moment = context_.launch.moment;
    const size_t line = touch.address / line_bytes % Page::lines;
    Marks& marks = page->marks_for(moment);
    const LineHistory history = page->listed_in(line);
    const uint32_t group = context_.threads.subject_of(touch.lane / warp_size).group;
    if ((minds_caches && may_be_cached(moment.number, group, history)) ||
        !marker_.mark(touch, touch.address % Page::bytes, marks, history, true)) {
        return false;
    }
    if (page->has_blanks()) {
        follow_blanks(touch.access, bytes_from(touch.address % line_bytes, touch.bytes), *page, line);
    }
    if (touch.access == Access::write) {
        note_write(*page);
    } else if (are_groups_unordered_ && touch.access == Access::read) {
        for_each_word_in(words, [&](unsigned word) {
            if (marks.is_read_by_two_groups(line * line_words + word)) {
                page->add_common(line, 1U << word, moment.number);
            }
        });
    }
    return true;
}

[[gnu::flatten]] size_t Histories::take_loners(std::span<const Touch> touches) {
    constexpr size_t look_ahead = 8;
    for (size_t index = 0; index < touches.size(); ++index) {
        const Touch& touch = touches[index];
        if (touch.lanes != 1 || !is_followed(touch.space)) {
            return index;
        }
        const uint64_t position = position_of(context_.batch(), touch);
        if (!marker_.is_for(touch, position) || position % line_bytes + touch.bytes > line_bytes ||
            starts_a_run(touches.subspan(index), position % line_bytes)) {
            return index;
        }
        const Touch& ahead = touches[std::min(index + look_ahead, touches.size() - 1)];
        if (!(touch.space == Space::global ? mark_global(touch, ahead) : mark_shared(touch, position))) {
            return index;
        }
    }
    return touches.size();
}

void Histories::take_shared(const Run& run, const Touches& touches) {
    SharedLine& line = settled_line(run.line, run.warp, run.record.lanes, run.record.subject.agent);
    const LineHistory history{&line.writes, &line.reads};
    if (shared_marks_.words_in(run.line) != 0) {
        marker_.hand_over(run, shared_marks_, run.line, history);
    }
    if (has_cluster_) {
        departures_.note_access(run, touches.all[run.first_touch].role);
    }
    check_for_races(context_, run, touches, history);
}

void Histories::take_global(const Run& run, const Touches& touches) {
    const uint64_t address = run.address + run.record.first_byte;
    if (is_common_read(run.access, address, words_with_any_of(run.record.bytes))) {
        return;
    }
    Page* const page = hold_page_at(address);
    if (page == nullptr) {
        return;
    }
    const size_t line = run.line % Page::lines;
    LineHistory history = page->history_of(line, run.access, context_.launch.moment);
    if (Marks* const marks = page->marks_in(line)) {
        history = page->whole_history_of(line);
        marker_.hand_over(run, *marks, line, history);
    }
    history.is_contended = is_contended(*page);
    check_for_races(context_, run, touches, history);
    follow_blanks(run.access, run.record.bytes, *page, line);
    if (run.access == Access::write) {
        note_write(*page);
    } else if (are_groups_unordered_ && run.access == Access::read && !run.record.strength) {
        page->add_common(line, words_read_by_another_group(run.record, *history.reads), run.record.command);
    }
}

void Histories::take_run(const Run& run, const Touches& touches) {
    if (run.space == Space::global) {
        return take_global(run, touches);
    }
    if (run.space == Space::shared) {
        take_shared(run, touches);
    }
    follow_blanks(run.access, run.record.bytes, (run.space == Space::shared ? blank_shared_ : blank_local_)[run.line]);
}

bool Histories::take(const Touches& touches, Meetings& meetings) {
    std::unique_lock<std::mutex> lock;
    page_lock_ = &lock;
    time_of_writes_ = 0;
    sees_blanks_ = false;
    marker_.begin_step();
    share_out(touches, context_, meetings, *this);
    page_lock_ = nullptr;
    return sees_blanks_;
}

bool Histories::has_recent_write(uint64_t address) {
    Page* const page = page_at(address);
    if (page == nullptr) {
        return false;
    }
    const std::lock_guard lock(page->mutex);
    return page->has_recent_write(address / line_bytes % Page::lines, context_.launch.moment);
}

Bytes Histories::blank_in(Space space, uint64_t position) {
    if (space != Space::global) {
        return (space == Space::shared ? blank_shared_ : blank_local_)[position / line_bytes];
    }
    Page* const page = page_at(position);
    if (page == nullptr) {
        return 0;
    }
    const std::lock_guard lock(page->mutex);
    return page->blank_in(position / line_bytes % Page::lines);
}

void Histories::set_blank(Space space, uint64_t position, Bytes changed, Bytes blank) {
    if (space != Space::global) {
        Bytes& bytes = (space == Space::shared ? blank_shared_ : blank_local_)[position / line_bytes];
        bytes = (bytes & ~changed) | blank;
    } else if (Page* const page = page_at(position)) {
        const std::lock_guard lock(page->mutex);
        const size_t line = position / line_bytes % Page::lines;
        page->set_blank(line, (page->blank_in(line) & ~changed) | blank);
    }
}

}  // namespace assay::model::hazards
