#include "model/hazards/checker.hpp"

#include <algorithm>
#include <list>

#include "model/core/runnable_kernel.hpp"
#include "model/hazards/batch_checker.hpp"

namespace assay::model::hazards {
namespace {

class LaunchChecker final : public Watcher {
public:
    explicit LaunchChecker(LaunchContext& context) : context_(context) {}

    BatchWatcher& on_start(Batch& batch) override {
        BatchChecker& checker = take_idle();
        checker.start(batch);
        return checker;
    }

private:
    BatchChecker& take_idle() {
        const std::lock_guard lock(mutex_);
        if (idle_.empty()) {
            return checkers_.emplace_back(context_, [this](BatchChecker& done) {
                const std::lock_guard again(mutex_);
                idle_.push_back(&done);
            });
        }
        BatchChecker& checker = *idle_.back();
        idle_.pop_back();
        return checker;
    }

    LaunchContext& context_;
    std::mutex mutex_;
    std::list<BatchChecker> checkers_;
    std::vector<BatchChecker*> idle_;
};

/// One end of a copy or fill.
struct TransferEnd {
    std::shared_ptr<Area> area;  // Null for the host's ordinary memory.
    CopyCall::End end;

    TransferEnd(Shadow& shadow, const Regions& regions, CopyCall::End given) : end(given) {
        if (const Region* region = end.memory == CopyCall::Memory::ordinary ? nullptr : regions.find(end.address)) {
            area = shadow.area_of({region->base, region->bytes.size()});
        }
    }

    [[nodiscard]] uint64_t row(size_t number) const { return end.address + number * end.pitch; }
};

/// Makes the bytes of the row that were blank at the source so at the target.
void pass_blanks(Area& target, uint64_t distance, std::span<const DeviceSpan> blanks) {
    for (const DeviceSpan blank : blanks) {
        for_each_page(target, {blank.address + distance, blank.bytes},
                      [](Page& page, size_t first, size_t end, uint64_t /*address*/) {
                          for_each_line(first, end, [&](size_t line, Bytes bytes) {
                              page.set_blank(line, page.blank_in(line) | bytes);
                          });
                      });
    }
}

void list_blanks(Bytes blank, uint64_t line_address, std::vector<DeviceSpan>& spans) {
    while (blank != 0) {
        const unsigned first = first_of(blank);
        const size_t count = ~(blank >> first) == 0 ? line_bytes : first_of(~(blank >> first));
        if (!spans.empty() && spans.back().address + spans.back().bytes == line_address + first) {
            spans.back().bytes += count;
        } else {
            spans.push_back({line_address + first, count});
        }
        blank &= ~bytes_from(first, count);
    }
}

/// Of a command that has no threads, for those bytes of the page at that address.
void check_part(const Timeline::Moment& moment, Findings& findings, Access access, Page& page, size_t first, size_t end,
                uint64_t address) {
    const Stretch stretch{.command = moment.number,
                          .first = static_cast<uint16_t>(first),
                          .end = static_cast<uint16_t>(end),
                          .is_write = access == Access::write};
    if (!page.add(stretch, moment)) {
        for_each_line(first, end, [&](size_t line, Bytes bytes) {
            check_transfer_line(moment, findings, access, address + line * line_bytes, bytes,
                                page.history_of(line, access, moment));
        });
    }
    if (access == Access::write) {
        page.note_written(first, end);
    }
}

}  // namespace

void Checker::hand_over(const Findings& findings) const {
    found = findings.worded(!shadow.has_unseen_order());
}

void Checker::check_launch(const std::function<void(Watcher&)>& launch) const {
    const auto& call = std::get<KernelCall>(command);
    Findings findings(command, moment);
    LaunchContext context{static_cast<const RunnableKernel&>(*call.kernel).explanation(), moment, shadow, findings,
                          call.checks == Checks::with_answers};
    LaunchChecker checker(context);
    try {
        launch(checker);
    } catch (const Error&) {
        hand_over(findings);
        throw;
    }
    hand_over(findings);
}

void Checker::check_transfer(const AddressSpace& memory) const {
    const auto* const fill = std::get_if<FillCall>(&command);
    const CopyCall copy = fill == nullptr ? std::get<CopyCall>(command)
                                          : CopyCall{{fill->to, CopyCall::Memory::device, fill->pitch},
                                                     {.memory = CopyCall::Memory::ordinary},
                                                     fill->extent};
    const std::shared_ptr<const Regions> regions = memory.snapshot();
    const TransferEnd from(shadow, *regions, copy.from);
    const TransferEnd to(shadow, *regions, copy.to);
    Findings findings(command, moment);
    std::vector<DeviceSpan> blanks;
    const auto read = [&](Page& page, size_t first, size_t end, uint64_t address) {
        check_part(moment, findings, Access::read, page, first, end, address);
        for_each_line(first, page.has_blanks() && to.area ? end : first, [&](size_t line, Bytes bytes) {
            list_blanks(page.blank_in(line) & bytes, address + line * line_bytes, blanks);
        });
    };
    const auto write = [&](Page& page, size_t first, size_t end, uint64_t address) {
        check_part(moment, findings, Access::write, page, first, end, address);
    };
    for (size_t row = 0; row < copy.extent.rows; ++row, blanks.clear()) {
        if (from.area) {
            for_each_page(*from.area, {from.row(row), copy.extent.row_bytes}, read);
        }
        if (to.area) {
            for_each_page(*to.area, {to.row(row), copy.extent.row_bytes}, write);
            pass_blanks(*to.area, to.row(row) - from.row(row), blanks);
        }
    }
    hand_over(findings);
}

void Checker::check_rows(std::span<const ReachedRows> all, const AddressSpace& memory) const {
    const std::shared_ptr<const Regions> regions = memory.snapshot();
    Findings findings(command, moment);
    for (const ReachedRows& rows : all) {
        const TransferEnd place(shadow, *regions, {rows.address, CopyCall::Memory::device, rows.pitch});
        const Access access = rows.is_written ? Access::write : Access::read;
        for (size_t row = 0; place.area && row < rows.extent.rows; ++row) {
            for_each_page(*place.area, {place.row(row), rows.extent.row_bytes},
                          [&](Page& page, size_t first, size_t end, uint64_t address) {
                              check_part(moment, findings, access, page, first, end, address);
                          });
        }
    }
    hand_over(findings);
}

}  // namespace assay::model::hazards
