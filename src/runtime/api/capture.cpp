#include "runtime/api/capture.hpp"

#include <algorithm>
#include <utility>

#include "support/fail.hpp"

namespace assay {

void Capture::require_valid() const {
    if (is_invalidated()) {
        fail(Status::capture_invalidated, "the capture was invalidated earlier: {}", failure_);
    }
}

void Capture::add(Command command, Frontier& frontier) {
    require_valid();
    nodes_.push_back({std::move(command), std::exchange(frontier, {nodes_.size()})});
}

void Capture::join(Frontier& frontier, const Frontier& other) {
    Frontier both;
    std::ranges::set_union(frontier, other, std::back_inserter(both));
    frontier = std::move(both);
}

void Capture::invalidate(Status status, std::string_view reason) {
    require_valid();
    failure_ = reason;
    fail(status, "{}", reason);
}

void Capture::refuse_unjoined_work() {
    fail(Status::capture_unjoined,
         "another stream has work in the capture; make the capturing stream wait for it before the end");
}

std::vector<GraphNode> Capture::finish(const Frontier& frontier) {
    require_valid();
    std::vector<bool> is_awaited(nodes_.size());
    const auto await = [&](const Frontier& nodes) {
        for (const size_t node : nodes) {
            is_awaited[node] = true;
        }
    };
    await(frontier);
    for (const GraphNode& node : nodes_) {
        await(node.after);
    }
    if (std::count(is_awaited.begin(), is_awaited.end(), false) != 0) {
        refuse_unjoined_work();
    }
    return std::move(nodes_);
}

}  // namespace assay
