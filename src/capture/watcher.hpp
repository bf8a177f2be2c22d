#pragma once

#include <atomic>

#include "capture/launch_call.hpp"
#include "capture/selection.hpp"

namespace assay::capture {

/// Follows a program's calls to the driver, and captures or lists the launches that were asked for.
/// Whatever goes wrong becomes a warning in the log, and the program goes on.
class Watcher {
public:
    explicit Watcher(Settings settings);

    void on_call(Call call, const CallData& data) noexcept;
    void on_module(uint32_t event, const ModuleData& module) noexcept;

    /// Once it is, no later call matters.
    [[nodiscard]] bool is_finished() const { return is_finished_; }

    void log(const Event& event) const { selection_.log(event); }

private:
    template <typename Body>
    void guarded(const Body& body) noexcept;

    void after_other_call(Call call, const void* arguments);
    void before_launch(const LaunchCall& call, std::string_view symbol);
    void after_launch(int result);

    Selection selection_;
    std::optional<ModuleStore> modules_;
    std::atomic<int> graphs_being_captured_ = 0;
    std::atomic<bool> is_finished_ = false;

    /// Held from the start to the end of a launch that is being captured, which keeps other threads' launches out.
    std::mutex mutex_;
    std::unique_ptr<CaptureWriter> writer_;
};

}  // namespace assay::capture
