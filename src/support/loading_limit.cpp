#include "support/loading_limit.hpp"

#include <algorithm>
#include <utility>

#include "support/fail.hpp"
#include "support/interrupt.hpp"

namespace assay {
namespace {

constexpr LoadingLimit::Seconds shortest_limit{2};

thread_local const LoadingLimit* innermost = nullptr;

}  // namespace

LoadingLimit::LoadingLimit(Seconds timeout)
    : outer_(std::exchange(innermost, this)), limit_(std::max(timeout, shortest_limit)) {}

LoadingLimit::~LoadingLimit() {
    innermost = outer_;
}

std::optional<LoadingLimit::Seconds> LoadingLimit::time_left() {
    if (innermost == nullptr) {
        return std::nullopt;
    }
    return innermost->limit_ - (std::chrono::steady_clock::now() - innermost->start_);
}

void LoadingLimit::check(std::string_view work) {
    check_interrupt();
    if (const std::optional<Seconds> left = time_left(); left && left->count() <= 0) {
        fail(Status::timeout, "time-out: {} was still at work on the code after {} s; shorten it, or raise --timeout",
             work, innermost->limit_.count());
    }
}

}  // namespace assay
