#include "model/ptx/meanings.hpp"

#include <algorithm>

#include "model/ptx/modifiers.hpp"

namespace assay::model {
namespace {

using hazards::Agent;
using hazards::Meaning;
using hazards::Scope;

enum Counter : uint8_t { copy_groups, store_read_groups, store_write_groups, product_groups };

Scope scope_of(const ptx::Form& form) {
    return meaning_of<Scope>(form, {{"cta", Scope::group}, {"cluster", Scope::cluster}}).value_or(Scope::device);
}

uint32_t pending_groups(const ptx::Operation& operation) {
    return operation.operands.front().front().bits;
}

std::vector<uint32_t> numbers_of(const std::vector<Slot>& slots) {
    std::vector<uint32_t> numbers(slots.size());
    std::ranges::transform(slots, numbers.begin(), &Slot::index);
    return numbers;
}

/// Cache operators are only hints, but libraries poll with those that pass the cache, and the compiler obliges.
void explain_access(const ptx::Form& form, Meaning& meaning) {
    const Space space = memory_space(form);
    const bool is_atomic = form.opcode == "atom" || form.opcode == "red";
    meaning.accesses = space != Space::parameter && space != Space::constant;
    meaning.use = Meaning::Use::moves;
    if (is_atomic || is_strong_access(form) || !form.which({"volatile", "relaxed", "acquire", "release"}).empty()) {
        meaning.strength = scope_of(form);
    }
    meaning.acquires = form.has("acquire") || form.has("acq_rel");
    meaning.releases = form.has("release") || form.has("acq_rel");
    meaning.is_in_shared = space == Space::shared || space == Space::cluster;
    meaning.compares = form.has("cas");
    meaning.replaces = form.has("cas") || form.has("exch");
}

/// Of the two fences that a new tensor map needs, only the second is followed.
std::vector<Agent> proxies_of(const ptx::Form& form) {
    if (!form.has("proxy") || form.has("alias")) {
        return {};
    }
    if (form.has("tensormap::generic")) {
        return form.has("acquire") ? std::vector{Agent::map_proxy} : std::vector<Agent>();
    }
    if (form.has("global")) {
        return {Agent::global_proxy};
    }
    return form.which({"shared::cta", "shared::cluster"}).empty()
               ? std::vector{Agent::global_proxy, Agent::shared_proxy}
               : std::vector{Agent::shared_proxy};
}

void explain_fence(const ptx::Form& form, Meaning& meaning) {
    meaning.proxies = proxies_of(form);
    if (!form.has("proxy") || form.has("async::generic")) {
        meaning.release_fence = form.has("acquire") ? std::nullopt : std::optional(scope_of(form));
        meaning.acquire_fence = form.has("release") ? std::nullopt : std::optional(scope_of(form));
    }
}

void explain_copy(const ptx::Operation& operation, Meaning& meaning) {
    const ptx::Form& form = *operation.form;
    if (form.has("commit_group")) {
        meaning.tickets = {{.counter = copy_groups, .agents = {Agent::copy}}};
    } else if (form.has("wait_group")) {
        meaning.waits = {{copy_groups, pending_groups(operation)}};
    } else if (form.has("wait_all")) {
        meaning.waits = {{copy_groups, 0, Agent::copy}};
    } else {
        meaning.accesses = true;
        meaning.agent = Agent::copy;
        meaning.use = Meaning::Use::moves;
    }
}

void explain_memory(const ptx::Operation& operation, Meaning& meaning) {
    const std::string& opcode = operation.form->opcode;
    if (opcode == "ld" || opcode == "ldu" || opcode == "st" || opcode == "atom" || opcode == "red") {
        explain_access(*operation.form, meaning);
    } else if (opcode == "fence" || opcode == "membar") {
        explain_fence(*operation.form, meaning);
        if (!operation.operands.empty() && operation.operands[0].front().kind == ptx::Value::Kind::reg) {
            meaning.map_address = {meaning.inputs.back()};  // After any guard.
            meaning.map_offset = operation.operands[0].front().bits;
        }
    } else if (opcode == "cp") {
        explain_copy(operation, meaning);
    } else {
        meaning.use = opcode == "mov" ? Meaning::Use::moves : Meaning::Use::computes;
    }
}

void explain_bulk(const ptx::Operation& operation, Meaning& meaning) {
    const ptx::Form& form = *operation.form;
    if (form.has("commit_group")) {
        meaning.tickets = {{.counter = store_read_groups, .agents = {Agent::store_reads}},
                           {.counter = store_write_groups, .agents = {Agent::store_writes}}};
        return;
    }
    if (form.has("wait_group")) {
        meaning.waits = {{store_read_groups, pending_groups(operation)},
                         {store_write_groups, pending_groups(operation)}};
        meaning.waits.resize(form.has("read") ? 1 : 2);
        return;
    }
    meaning.accesses = true;
    meaning.use = Meaning::Use::moves;
    if (form.opcode == "tensormap") {
        meaning.meeting = form.has("replace") ? Meaning::Meeting::none : Meaning::Meeting::lanes;
        meaning.release_fence = form.has("replace") ? std::nullopt : std::optional(scope_of(form));
    } else {
        meaning.agent = form.has("bulk_group") ? Agent::store_reads : Agent::delivery;
        meaning.uses_mbarrier = meaning.releases = meaning.agent == Agent::delivery;
    }
}

void explain_product(const ptx::Operation& operation, const Step& step, Meaning& meaning) {
    const ptx::Form& form = *operation.form;
    if (form.has("commit_group")) {
        meaning.tickets = {{.counter = product_groups, .agents = {Agent::product}}};
    } else if (form.has("wait_group")) {
        meaning.waits = {{product_groups, pending_groups(operation)}};
    } else if (form.has("mma_async")) {
        // Its reads of A come last but for those of the sums.
        const size_t sums = step.writes.size();
        const size_t factors = operation.operands[1].size() == 1 ? 0 : operation.operands[1].size();
        const std::vector<uint32_t> reads = numbers_of(step.reads);
        const auto end_of_factors = reads.end() - static_cast<ptrdiff_t>(sums);
        meaning.tickets = {{.counter = product_groups,
                            .counts = false,
                            .results = numbers_of(step.writes),
                            .sources = {end_of_factors - static_cast<ptrdiff_t>(factors), end_of_factors}}};
        meaning.accesses = true;
        meaning.agent = Agent::product;
        meaning.meeting = Meaning::Meeting::lanes;
        meaning.use = Meaning::Use::computes;
    }
}

Meaning::Use use_of_arithmetic(const ptx::Form& form) {
    constexpr std::string_view moving[] = {"mov", "selp", "prmt", "shfl", "and",      "or",
                                           "shl", "shr",  "bfe",  "bfi",  "movmatrix"};
    const bool resizes = form.opcode == "cvt" && form.modifiers.empty() && form.types.front().front() != 'f';
    return resizes || std::ranges::count(moving, form.opcode) != 0 ? Meaning::Use::moves : Meaning::Use::computes;
}

Meaning meaning_of_operation(const ptx::Operation& operation, const Step& step) {
    using enum ptx::Family;
    const ptx::Form& form = *operation.form;
    Meaning meaning{.inputs = step.reads, .outputs = step.writes};
    if (ptx::is_hint(*form.row)) {
        return meaning;
    }
    switch (form.family()) {
        case memory:
        case atomic:
        case wide: explain_memory(operation, meaning); break;
        case bulk: explain_bulk(operation, meaning); break;
        case wgmma: explain_product(operation, step, meaning); break;
        case control: break;
        case mbarrier:
            meaning.accesses = meaning.uses_mbarrier = !form.has("pending_count");
            meaning.acquires = meaning.releases = !form.has("relaxed");
            meaning.follows_copies = form.opcode == "cp";
            break;
        case barrier:
            if ((form.opcode == "bar" || form.has("aligned")) &&
                operation.operands.size() == (form.has("red") ? 3 : 1)) {
                meaning.meeting = Meaning::Meeting::aligned_barrier;
            }
            break;
        case driver:
            meaning.accesses = true;
            meaning.use = Meaning::Use::shows;
            break;
        default:
            meaning.use = use_of_arithmetic(form);
            if (form.opcode == "barrier") {
                meaning.meeting =
                    form.has("arrive") ? Meaning::Meeting::cluster_arrival : Meaning::Meeting::cluster_wait;
                meaning.acquires = meaning.releases = !form.has("relaxed");
                meaning.use = Meaning::Use::opaque;
            } else if (form.opcode == "bar") {
                meaning.meeting = Meaning::Meeting::lanes;
            } else if (form.opcode == "ldmatrix" || form.opcode == "stmatrix" || form.has("load") ||
                       form.has("store")) {
                meaning.accesses = true;
                meaning.meeting = Meaning::Meeting::lanes;
                meaning.use = Meaning::Use::moves;
            }
    }
    // Compilers copy the sums of a product from name to name while it runs, and NVIDIA's joins the names again.
    if (form.opcode != "mov") {
        meaning.reads = numbers_of(step.reads);
        meaning.writes = numbers_of(step.writes);
    }
    return meaning;
}

}  // namespace

std::vector<Meaning> meanings_of(const ptx::Body& body, const Program& program) {
    std::vector<Meaning> meanings(program.steps.size());
    for (size_t index = 0; index < body.operations.size(); ++index) {
        meanings[index] = meaning_of_operation(body.operations[index], program.steps[index]);
    }
    hazards::mark_guesses(meanings, program);
    return meanings;
}

}  // namespace assay::model
