#include "model/hazards/shadow.hpp"

#include <algorithm>
#include <cstdlib>

namespace assay::model::hazards {

void Page::set_blank(size_t line, Bytes now_blank) {
    if (now_blank == blank_in(line)) {
        return;
    }
    if (!blank) {
        blank = std::make_unique<std::array<Bytes, lines>>();
        blank->fill(is_blank ? whole_line : 0);
    }
    (*blank)[line] = now_blank;
    if (line == lines - 1 && std::ranges::count(*blank, 0) == lines) {
        note_all_written();
    }
}

void Page::note_all_written() {
    blank.reset();
    is_blank = false;
}

// With calloc, only the parts of the table that are used take memory.
Area::Area(DeviceSpan span, bool is_blank)
    : span_(span),
      is_blank_(is_blank),
      table_(static_cast<Page**>(std::calloc(span.bytes / Page::bytes + 2, sizeof(void*))), std::free) {
    if (!table_) {
        throw std::bad_alloc();
    }
}

Page& Area::add_page(Page*& entry) {
    const std::lock_guard lock(mutex_);
    const std::atomic_ref shared(entry);
    if (shared.load() == nullptr) {
        pages_.push_back(std::make_unique<Page>());
        pages_.back()->is_blank = pages_.back()->may_be_blank = is_blank_;
        shared.store(pages_.back().get());
    }
    return *shared.load();
}

void Shadow::add_blank(DeviceSpan span) {
    auto area = std::make_shared<Area>(span, true);
    const std::lock_guard lock(mutex_);
    areas_[span.address] = std::move(area);
}

void Shadow::remove(uint64_t base) {
    const std::lock_guard lock(mutex_);
    areas_.erase(base);
}

void Shadow::clear() {
    const std::lock_guard lock(mutex_);
    areas_.clear();
}

void Shadow::remove_if(uint64_t first, uint64_t end, const std::function<bool(uint64_t base)>& is_gone) {
    const std::lock_guard lock(mutex_);
    for (auto area = areas_.lower_bound(first); area != areas_.end() && area->first < end;) {
        area = is_gone(area->first) ? areas_.erase(area) : std::next(area);
    }
}

size_t Shadow::areas() const {
    const std::lock_guard lock(mutex_);
    return areas_.size();
}

std::shared_ptr<Area> Shadow::area_of(DeviceSpan span) {
    const std::lock_guard lock(mutex_);
    std::shared_ptr<Area>& area = areas_[span.address];
    if (!area || area->span().bytes != span.bytes) {
        area = std::make_shared<Area>(span, false);
    }
    return area;
}

void Shadow::note_written(DeviceSpan span) {
    std::unique_lock lock(mutex_);
    const auto after = areas_.upper_bound(span.address);
    const std::shared_ptr<Area> area = after == areas_.begin() ? nullptr : std::prev(after)->second;
    lock.unlock();
    if (area && area->holds(span.address) && area->holds(span.address + span.bytes - 1)) {
        for_each_line(*area, span, [](Page& page, size_t line, Bytes bytes, uint64_t /*address*/) {
            page.set_blank(line, page.blank_in(line) & ~bytes);
        });
    }
}

}  // namespace assay::model::hazards
