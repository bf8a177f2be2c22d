#include "backend/model/commands.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "model/hazards/checker.hpp"
#include "support/text.hpp"

namespace assay::model {
namespace {

struct Performer {
    const AddressSpace& memory;
    VariableUse use;
    Watcher* watcher = nullptr;

    [[nodiscard]] std::byte* reach(CopyCall::End end, Extent extent) const {
        if (end.memory == CopyCall::Memory::ordinary) {
            return reinterpret_cast<std::byte*>(end.address);
        }
        return memory.reach(end.address, end.pitch * (extent.rows - 1) + extent.row_bytes);
    }

    void operator()(const KernelCall& call) const {
        static_cast<const RunnableKernel&>(*call.kernel).launch(call, memory, use, watcher);
    }

    void operator()(const CopyCall& copy) const {
        std::byte* const to = reach(copy.to, copy.extent);
        const std::byte* const from = reach(copy.from, copy.extent);
        for (size_t row = 0; row < copy.extent.rows; ++row) {
            std::memmove(to + row * copy.to.pitch, from + row * copy.from.pitch, copy.extent.row_bytes);
        }
    }

    void operator()(const FillCall& fill) const {
        std::byte* const to = reach({fill.to, CopyCall::Memory::device, fill.pitch}, fill.extent);
        for (size_t row = 0; row < fill.extent.rows; ++row) {
            std::memset(to + row * fill.pitch, fill.value, fill.extent.row_bytes);
        }
    }

    void operator()(const HostCall& call) const { call(); }
};

bool is_ignored(const Hazard& hazard) {
    return std::ranges::any_of(hazard.parties, [](const Hazard::Party& party) {
        return !party.kernel.empty() && ignores_hazards_of(party.kernel);
    });
}

/// Returns a fault for those that are not dealt with otherwise.
std::optional<Error> hand_over(const Executor& executor, const std::vector<Hazard>& found) {
    constexpr size_t most_told = 10;
    std::vector<std::string> texts;
    int line = 0;
    for (const Hazard& hazard : found) {
        if (executor.take_hazard) {
            executor.take_hazard(hazard, is_ignored(hazard));
        } else if (is_ignored(hazard)) {
            hazard_journal().ignored.add(hazard);
        } else {
            hazard_journal().told.add(hazard);
            line = texts.empty() ? hazard.parties.back().place.module_line : line;
            texts.push_back(hazard.text());
        }
    }
    if (texts.size() > most_told) {
        texts[most_told] = "and " + counted(texts.size() - most_told, "more hazard");
        texts.resize(most_told + 1);
    }
    return texts.empty() ? std::nullopt
                         : std::optional(Error(ErrorKind::fault, fmt::format("{}", fmt::join(texts, "\n")), line,
                                               Status::launch_failure));
}

}  // namespace

void Executor::execute(const Command& command, Backend::QueueUse use, const Timeline::Moment& moment) const {
    const bool is_alone = use == Backend::QueueUse::whole_launches;
    const Performer performer{memory, is_alone ? VariableUse::own_copy : VariableUse::shared};
    const auto* const call = std::get_if<KernelCall>(&command);
    const LibraryWork* const work = LibraryWork::in(command);
    const bool is_programs_own = work == nullptr && std::holds_alternative<HostCall>(command);
    const bool may_have_hazards = call != nullptr ? call->checks != Checks::none : !is_alone && !is_programs_own;
    if (!may_have_hazards || !checks_hazards()) {
        if (may_have_hazards && !is_alone) {
            shadow.clear();  // It would not learn of this command's writes.
        }
        return std::visit(performer, command);
    }
    std::optional<hazards::Shadow> own_shadow;
    std::vector<Hazard> found;
    const hazards::Checker checker{is_alone ? own_shadow.emplace() : shadow, moment, command, found};
    try {
        if (call != nullptr) {
            checker.check_launch([&](Watcher& watcher) { Performer{memory, performer.use, &watcher}(*call); });
        } else if (work != nullptr) {
            checker.check_rows(work->run(), memory);
        } else {
            std::visit(performer, command);
            checker.check_transfer(memory);
        }
    } catch (const Error& error) {
        // A hazard may well be its cause.
        const std::optional<Error> hazards = error.kind() == ErrorKind::fault ? hand_over(*this, found) : std::nullopt;
        if (!hazards) {
            throw;
        }
        throw Error(error.kind(), fmt::format("{}\n{}", error.what(), hazards->what()), error.module_line(),
                    error.status());
    }
    if (const std::optional<Error> hazards = hand_over(*this, found)) {
        throw Error(*hazards);
    }
}

}  // namespace assay::model
