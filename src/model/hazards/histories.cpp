#include "model/hazards/histories.hpp"

#include <algorithm>

namespace assay::model::hazards {
namespace {

/// Returns whether the run depends on bytes that were never written.
bool follow_blanks(const Run& run, Bytes& blank) {
    if (run.access != Access::write) {
        return (blank & run.record.bytes) != 0;
    }
    blank &= ~run.record.bytes;
    return false;
}

}  // namespace

void Histories::start() {
    Batch& batch = context_.batch();
    const size_t shared_lines = divide_up(batch.memory().all_shared().size(), line_bytes);
    shared_.resize(shared_lines);
    std::ranges::for_each(shared_, &SharedLine::clear);
    can_settle_ = !context_.launch.code.has_async_proxy && batch.launch().cluster().count() == 1;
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
        const bool is_followed = region.writable && region.holds(address, 1) && region.base != launch.workspace.base;
        known = &regions_.at(next_region_++ % regions_.size());
        known->span = {region.base, region.bytes.size()};
        known->area = is_followed ? context_.launch.shadow.area_of(known->span) : nullptr;
    }
    return known->area ? &known->area->page_at(address) : nullptr;
}

void Histories::note_write(Page& page) {
    page.last_writer = is_contended(page) ? nullptr : this;
    page.last_write = context_.launch.shadow.tick();
}

size_t Histories::take_stretch(const Touch& touch, size_t first) {
    const Batch& batch = context_.batch();
    const size_t each = touch.bytes / touch.lanes;
    const size_t offset = (touch.address + first) % Page::bytes;
    const size_t count = std::min(touch.bytes - first, Page::bytes - offset);
    Page* const page = page_at(touch.address + first);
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
    const std::lock_guard lock(page->mutex);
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

void Histories::take_shared(const Run& run, const Touches& touches) {
    SharedLine& line = shared_[run.line];
    const Record& record = run.record;
    if (can_settle_) {
        line.is_plain &= line.latest == 0 || line.group == record.subject.group;
        if (line.is_plain && line.latest != record.time &&
            line.latest <= context_.threads.strand_of(run.warp, record.lanes).of_group) {
            line.clear();
        }
        line.is_plain &= record.subject.agent == Agent::thread;
        line.group = record.subject.group;
        line.latest = record.time;
    }
    check_for_races(context_, run, touches, {&line.writes, &line.reads});
}

/// Takes all that follow in the same page.
bool Histories::take_global(std::span<const Run> runs, size_t& index, const Touches& touches) {
    const auto start_of = [](const Run& run) { return run.address + run.record.first_byte; };
    Page* const page = page_at(start_of(runs[index]));
    if (page == nullptr) {
        ++index;
        return false;
    }
    const uint64_t number = runs[index].line / Page::lines;
    const std::lock_guard lock(page->mutex);
    bool sees_blanks = false;
    bool has_written = false;
    do {
        const Run& run = runs[index];
        const size_t line = run.line % Page::lines;
        LineHistory history = page->history_of(line, run.access, context_.launch.moment);
        history.is_contended = is_contended(*page);
        check_for_races(context_, run, touches, history);
        if (Bytes blank = page->blank_in(line); blank != 0) {
            sees_blanks |= follow_blanks(run, blank);
            page->set_blank(line, blank);
        }
        has_written |= run.access == Access::write;
        ++index;
    } while (index < runs.size() && runs[index].space == Space::global && runs[index].line / Page::lines == number &&
             page_at(start_of(runs[index])) == page);
    if (has_written) {
        note_write(*page);
    }
    return sees_blanks;
}

bool Histories::take(std::span<const Run> runs, const Touches& touches) {
    bool sees_blanks = false;
    for (size_t index = 0; index < runs.size();) {
        const Run& run = runs[index];
        if (run.space == Space::global) {
            sees_blanks |= take_global(runs, index, touches);
            continue;
        }
        if (run.space == Space::shared) {
            take_shared(run, touches);
        }
        sees_blanks |= follow_blanks(run, (run.space == Space::shared ? blank_shared_ : blank_local_)[run.line]);
        ++index;
    }
    return sees_blanks;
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
