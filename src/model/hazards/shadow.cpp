#include "model/hazards/shadow.hpp"

#include <cstdlib>

namespace assay::model::hazards {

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
        pages_.push_back(std::make_unique<Page>(is_blank_));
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
        for_each_page(*area, span, [](Page& page, size_t first, size_t end, uint64_t /*address*/) {
            page.note_written(first, end);
        });
    }
}

}  // namespace assay::model::hazards
