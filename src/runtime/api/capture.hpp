#pragma once

#include "runtime/backend.hpp"

namespace assay {

/// The nodes that the next work of a capturing stream comes after, rising.
using Frontier = std::vector<size_t>;

/// A graph in the making, which one or more streams add to.
class Capture {
public:
    virtual ~Capture() = default;

    /// Throws an Error once the capture is invalidated.
    void require_valid() const;

    void add(Command command, Frontier& frontier);
    static void join(Frontier& frontier, const Frontier& other);

    /// Throws an Error, after which the capture can only be ended.
    [[noreturn]] void invalidate(Status status, std::string_view reason);

    /// The nodes, which must all lead to `frontier`.
    virtual std::vector<GraphNode> finish(const Frontier& frontier);

    [[nodiscard]] bool is_invalidated() const { return !failure_.empty(); }

protected:
    [[noreturn]] static void refuse_unjoined_work();

private:
    std::vector<GraphNode> nodes_;
    std::string failure_;
};

}  // namespace assay
