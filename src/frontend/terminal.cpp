#include "frontend/terminal.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <utility>

#include <fcntl.h>
#include "support/launch_progress.hpp"
#include "support/text.hpp"

namespace assay::frontend {
namespace {

constexpr const char* erase_line = "\r\033[K";

}  // namespace

void tell(std::string_view label, std::string_view text) noexcept {
    std::fprintf(stderr, "%.*s: %.*s\n", static_cast<int>(label.size()), label.data(), static_cast<int>(text.size()),
                 text.data());
}

void warn(const std::vector<std::string>& warnings) {
    for (const std::string& warning : warnings) {
        tell("warning", warning);
    }
}

ProgressLine::ProgressLine(std::string unit, bool enabled, std::string advice)
    : unit_(std::move(unit)), advice_(std::move(advice)), enabled_(enabled && ::isatty(STDERR_FILENO) != 0) {}

Progress ProgressLine::callback() {
    return [this](uint64_t done, uint64_t total) { update(done, total); };
}

void ProgressLine::clear() noexcept {
    if (std::exchange(is_shown_, false)) {
        std::fputs(erase_line, stderr);
    }
}

std::string ProgressLine::so_far() const {
    return total_ == 0 ? counted(done_, unit_) : fmt::format("{} of {}", with_commas(done_), counted(total_, unit_));
}

Error ProgressLine::interruption() const {
    return {ErrorKind::interrupted, "interrupted after " + so_far() + advice_};
}

void ProgressLine::update(uint64_t done, uint64_t total) {
    constexpr Seconds interval{0.25};
    done_ = done;
    total_ = total;
    if (!enabled_ || Clock::now() - last_shown_ < interval) {
        return;
    }
    last_shown_ = Clock::now();
    std::string line = so_far();
    if (total != 0 && done != 0) {
        const double share = static_cast<double>(done) / static_cast<double>(total);
        line += fmt::format(" ({:.0f}%), about {:.0f} s left", 100 * share,
                            Seconds(last_shown_ - start_).count() * (1 / share - 1));
    }
    std::fprintf(stderr, "%s%s", erase_line, line.c_str());
    is_shown_ = true;
}

LaunchProgress::LaunchProgress(bool enabled) {
    observe_launches([this, enabled](uint64_t done, uint64_t total) {
        if (done == total) {
            return line_.reset();
        }
        (line_ ? *line_ : line_.emplace("group", enabled)).callback()(done, total);
    });
}

LaunchProgress::~LaunchProgress() {
    observe_launches({});
}

DivertedOutput::DivertedOutput() : usual_(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)) {
    ::dup2(STDERR_FILENO, STDOUT_FILENO);
}

DivertedOutput::~DivertedOutput() {
    std::fflush(stdout);
    ::dup2(usual_.get(), STDOUT_FILENO);
}

}  // namespace assay::frontend
