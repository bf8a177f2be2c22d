#include "model/core/deadlock.hpp"

#include <algorithm>
#include <bit>
#include <optional>
#include <string>
#include <vector>

#include "support/fail.hpp"

namespace assay::model {
namespace {

std::string wait_of(const Batch& batch, const Look& look) {
    const std::string awaited = look.step->describe_wait != nullptr
                                    ? look.step->describe_wait(look.cell, look.address)
                                    : fmt::format("a change at {} address {:#x}",
                                                  look.space == Space::global ? "global" : "shared", look.address);
    return fmt::format("{} waits for {} ({})", batch.describe(look.lane), awaited, look.step->instruction);
}

std::string wait_of(const Batch& batch, const Step& step, const LaneMask& lanes) {
    const auto word = std::ranges::find_if(lanes, [](uint32_t bits) { return bits != 0; });
    const size_t lane = (word - lanes.begin()) * warp_size + std::countr_zero(*word);
    const std::optional<Mailboxes>& mail = batch.program().mailboxes;
    std::string awaited = "the other threads of its warps";
    if (step.flow == Step::Flow::cluster) {
        awaited = "the other threads of its cluster";
    } else if (step.flow == Step::Flow::barrier) {
        const uint32_t threads = mail ? batch[mail->second][lane] : 0;
        awaited = fmt::format("{} threads at barrier {}", threads == 0 ? "all" : std::to_string(threads),
                              mail ? batch[mail->first][lane] : 0);
    } else if (step.flow == Step::Flow::meet_members && mail) {
        awaited = fmt::format("the threads of its member mask {:#x}", batch[mail->members][lane]);
    }
    return fmt::format("{} waits for {} ({})", batch.describe(lane), awaited, step.instruction);
}

}  // namespace

Error deadlock_in(const Batch& batch, std::span<const Look> looks, const std::map<size_t, LaneMask>& meetings,
                  std::string_view remark) {
    constexpr size_t most_listed = 6;
    const std::vector<Step>& steps = batch.program().steps;
    std::vector<std::string> waits;
    for (const Look& look : looks) {
        waits.push_back(wait_of(batch, look));
    }
    for (const auto& [step, lanes] : meetings) {
        waits.push_back(wait_of(batch, steps[step], lanes));
    }
    if (waits.size() > most_listed) {
        waits[most_listed] = fmt::format("threads wait at {} more places", waits.size() - most_listed);
        waits.resize(most_listed + 1);
    }
    return {ErrorKind::fault,
            fmt::format("deadlock: {}. No thread that runs can end {}{}{}", fmt::join(waits, "; "),
                        waits.size() == 1 ? "that wait" : "these waits", remark.empty() ? "" : "; ", remark),
            looks.empty() ? steps[meetings.begin()->first].line : looks.front().step->line, Status::launch_failure};
}

}  // namespace assay::model
