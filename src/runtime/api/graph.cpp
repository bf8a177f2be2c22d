#include "runtime/api/state.hpp"

namespace assay {

void count(const Command& command, Counters& counters) {
    counters.launches += std::holds_alternative<KernelCall>(command) ? 1 : 0;
    counters.copies += std::holds_alternative<CopyCall>(command) ? 1 : 0;
    counters.fills += std::holds_alternative<FillCall>(command) ? 1 : 0;
}

const std::shared_ptr<Replay>& GraphState::replay() {
    const std::lock_guard lock(replay_mutex);
    if (!made) {
        made = runtime->backend->instantiate(nodes);
    }
    return made;
}

size_t Graph::node_count() const {
    return state_->nodes.size();
}

void Graph::instantiate() const {
    state_->replay();
}

}  // namespace assay
