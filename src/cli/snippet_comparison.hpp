#pragma once

#include "cli/diff_arguments.hpp"
#include "probe/pairing.hpp"

namespace assay::cli {

/// A diff of two snippets, devices or optimisation levels, from its options to its document.
class SnippetComparison {
public:
    struct Side {
        ProbeArguments arguments;
        Snippet snippet;
        std::shared_ptr<Device> device;
    };

    using DeviceOpener = std::function<std::shared_ptr<Device>(Isa language, const std::string& name)>;

    /// Refuses bad input before any device is opened.
    explicit SnippetComparison(DiffArguments& arguments);

    void open_devices(const DeviceOpener& open);

    /// `snippet_a` is side A's, or a variant of it.
    DiffDocument compare(const Snippet& snippet_a, const Progress& progress = {});

    [[nodiscard]] const Side& a() const { return sides_.first; }
    [[nodiscard]] const Side& b() const { return sides_.second; }
    [[nodiscard]] const Pairing& pairing() const { return pairing_; }

private:
    [[nodiscard]] Pairing pair_sides() const;
    void require_two_sides() const;

    const DiffArguments& arguments_;
    std::pair<Side, Side> sides_;
    DiffOptions options_ = arguments_.diff_options();
    Pairing pairing_ = pair_sides();
    std::unique_ptr<RowSource> unread_rows_ = arguments_.inputs.source(pairing_.inputs);
};

}  // namespace assay::cli
