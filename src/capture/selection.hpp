#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "capture/capture_writer.hpp"
#include "capture/settings.hpp"
#include "support/descriptor.hpp"
#include "support/pattern.hpp"

namespace assay::capture {

/// Picks the launches that `assay capture` asked for, and tells it of them. One thread at a time may pick.
class Selection {
public:
    explicit Selection(Settings settings);

    /// Empty if the launches are only listed.
    [[nodiscard]] const std::string& folder() const { return settings_.folder; }

    void log(const Event& event) const;

    /// Counts a launch, and gives its number if it is to be taken.
    std::optional<uint64_t> pick(std::string_view symbol);

    /// Once it is, no later launch is picked.
    [[nodiscard]] bool is_finished() const { return matched_ - settings_.skip >= settings_.limit; }

    void list(const CapturedLaunch& launch, bool is_in_graph) const;

    /// It adds the kernel's code and arguments, and gives the memory as the launch will find it.
    using Describe = std::function<std::unique_ptr<ProgramMemory>(CapturedLaunch&)>;

    /// Null for a launch that is refused.
    [[nodiscard]] std::unique_ptr<CaptureWriter> save_inputs(CapturedLaunch launch, const Describe& describe) const;

    void save_fault(CaptureWriter& writer, const Error& fault) const;

private:
    struct SymbolHash : std::hash<std::string_view> {
        using is_transparent = void;
    };

    const Settings settings_;
    const KernelPattern pattern_;
    Descriptor log_;
    std::unordered_map<std::string, bool, SymbolHash, std::equal_to<>> matches_;
    uint64_t launches_ = 0;
    uint64_t matched_ = 0;
};

}  // namespace assay::capture
