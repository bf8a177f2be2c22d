#pragma once

#include <memory>
#include <utility>

#include "jobs/diff/diff_document.hpp"
#include "jobs/diff/diff_request.hpp"
#include "jobs/diff/pairing.hpp"

namespace assay {

/// A diff of two snippets, devices or optimisation levels, from its request to its document.
class SnippetComparison {
public:
    struct Side {
        SnippetRequest request;
        Snippet snippet;
        std::shared_ptr<Device> device;
    };

    /// Refuses bad input before any device is opened. The request must outlive it.
    explicit SnippetComparison(const DiffRequest& request);

    void open_devices(const DeviceOpener& open = open_new_device);

    /// `snippet_a` is side A's, or a variant of it.
    DiffDocument compare(const Snippet& snippet_a, const Progress& progress = {});

    [[nodiscard]] const Side& a() const { return sides_.first; }
    [[nodiscard]] const Side& b() const { return sides_.second; }
    [[nodiscard]] const Pairing& pairing() const { return pairing_; }

private:
    [[nodiscard]] Pairing pair_sides() const;
    void require_two_sides() const;

    const DiffRequest& request_;
    std::pair<Side, Side> sides_;
    Pairing pairing_ = pair_sides();
    std::unique_ptr<RowSource> unread_rows_ = request_.inputs.source(pairing_.inputs);
};

}  // namespace assay
