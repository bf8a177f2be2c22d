#include "model/sass/form_log.hpp"

#include <algorithm>
#include <atomic>
#include <memory>

#include "lang/sass/form.hpp"

namespace assay::model::sm90 {
namespace {

std::atomic<FormLog*> current_log = nullptr;

}  // namespace

FormLog::FormLog() {
    current_log = this;
}

FormLog::~FormLog() {
    current_log = nullptr;
}

void FormLog::watch(Step& step, const sass::Instruction& instruction) {
    FormLog* const log = current_log;
    if (log == nullptr) {
        return;
    }
    const auto note = [log, form = form_of(instruction), is_noted = std::make_shared<std::atomic<bool>>()](bool ran) {
        if (ran && !*is_noted && !is_noted->exchange(true)) {
            const std::lock_guard lock(log->mutex_);
            ++log->counts_[form];
        }
        return ran;
    };
    if (step.flow == Step::Flow::branch || step.flow == Step::Flow::exit) {
        step.guard = [note, guard = std::move(step.guard)](Batch& batch, LaneMask& mask) {
            if (guard) {
                guard(batch, mask);
            }
            note(std::ranges::any_of(mask, std::identity()));
        };
        return;
    }
    step.is_plain_barrier = false;  // It would pass unseen.
    step.actions.emplace_back([note](Batch& /*batch*/) { note(true); });
    if (step.shortcut) {
        step.shortcut = [note, shortcut = std::move(step.shortcut)](Batch& batch) { return note(shortcut(batch)); };
    }
}

std::map<std::string, uint64_t> FormLog::counts() const {
    const std::lock_guard lock(mutex_);
    return counts_;
}

}  // namespace assay::model::sm90
