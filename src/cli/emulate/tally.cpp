#include "cli/emulate/tally.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <span>
#include <vector>

#include <ranges>
#include "cuda/log/log.hpp"
#include "fixtures/hazard_json.hpp"
#include "frontend/terminal.hpp"
#include "support/demangle.hpp"
#include "support/text.hpp"

namespace assay::cli {
namespace {

using emulation::Entry;

constexpr size_t most_failures_told = 50;

template <typename Counted>
uint64_t total_of(const Counted& by_name) {
    uint64_t total = 0;
    for (const auto& entry : by_name) {
        total += entry.second.count;
    }
    return total;
}

Json json_list(const HazardList& hazards) {
    Json list = Json::array();
    for (const Hazard& hazard : hazards.all()) {
        list.push_back(json_of(hazard));
    }
    return list;
}

}  // namespace

Tally::Tally(const std::string& log_path)
    : log_(Descriptor(::open(log_path.c_str(), O_RDONLY | O_CLOEXEC)), log_path) {}

void Tally::catch_up() {
    std::vector<std::byte> block(size_t{1} << 16);
    while (const size_t bytes = log_.read(block)) {
        unfinished_ += as_text(std::span(block).first(bytes));
        std::vector<std::string_view> lines = split(unfinished_, '\n');
        const std::string rest(lines.back());
        lines.pop_back();
        for (const std::string_view line : lines) {
            take(line);
        }
        unfinished_ = rest;
    }
}

void Tally::take(std::string_view line) {
    std::vector<std::string_view> fields = split(line, '\t');
    fields.resize(5);
    const auto add_to = [&](Use& use) {
        ++use.count;
        use.time += std::chrono::nanoseconds(whole_number(fields[2]).value_or(0));
    };
    const std::string first(fields[1]);
    switch (const auto entry = static_cast<Entry>(line.empty() ? '\0' : line.front())) {
        case Entry::started: origin_ = fmt::format("model ({}, {}, {})", first, fields[2], fields[3]); break;
        case Entry::kernel: {
            Use& use = *(by_key_[first] = &kernels_[std::string(fields[2])]);
            use.verification =
                std::min(use.verification, static_cast<Verification>(whole_number(fields[3]).value_or(0)));
            if (!fields[4].empty()) {
                warnings_.emplace(fields[4], fields[2]);
            }
            break;
        }
        case Entry::launch:
            if (const auto found = by_key_.find(first); found != by_key_.end()) {
                add_to(*found->second);
            }
            break;
        case Entry::stand_in: add_to(stand_ins_[first]); break;
        case Entry::fault:
        case Entry::unsupported: take_failure(entry == Entry::fault, first, fields[2]); break;
        case Entry::hazard: take_hazard(hazard_in(Json::parse(first))); break;
        case Entry::ignored_hazard: hazard_journal().ignored.add(hazard_in(Json::parse(first))); break;
    }
}

void Tally::take_hazard(const Hazard& hazard) {
    if (hazard_journal().told.add(hazard) && ++hazards_ <= most_failures_told) {
        frontend::tell("assay",
                       hazard.test.empty() ? hazard.text() : fmt::format("in {}: {}", hazard.test, hazard.text()));
    }
}

void Tally::take_failure(bool is_fault, const std::string& message, std::string_view test) {
    const auto [entry, is_new] = (is_fault ? faults_ : unsupported_).try_emplace(message, Failure{std::string(test)});
    ++entry->second.count;
    if (is_new && faults_.size() + unsupported_.size() <= most_failures_told) {
        frontend::tell(is_fault ? "assay: fault" : "assay: unsupported",
                       test.empty() ? message : fmt::format("in {}: {}", test, message));
    }
}

uint64_t Tally::launches() const {
    return total_of(kernels_);
}

int Tally::status(int of_program) const {
    if (!faults_.empty() || hazards_ != 0) {
        return static_cast<int>(ErrorKind::fault);
    }
    return unsupported_.empty() ? of_program : static_cast<int>(ErrorKind::unsupported);
}

std::optional<Verification> Tally::weakest() const {
    std::optional<Verification> found;
    for (const auto& [symbol, use] : kernels_) {
        found = use.count == 0 ? found : std::min(found.value_or(use.verification), use.verification);
    }
    return found;
}

void Tally::tell_outcome() const {
    for (const auto& [warning, symbol] : warnings_) {
        frontend::tell("warning", fmt::format("kernel {}: {}", plain_name(demangle(symbol)), warning));
    }
    if (origin_.empty()) {
        return frontend::tell("assay", "nothing was emulated: the program did not start CUDA");
    }
    const auto used = std::ranges::count_if(kernels_, [](const auto& entry) { return entry.second.count != 0; });
    std::string line = fmt::format("{}; {} {} of {}", origin_, with_commas(launches()),
                                   launches() == 1 ? "launch" : "launches", counted(used, "kernel"));
    if (const std::optional<Verification> verification = weakest()) {
        line += fmt::format("; verification: {}", name(*verification));
    }
    if (!stand_ins_.empty()) {
        line +=
            fmt::format("; stood in for, and so not cuBLAS's bits: {}", fmt::join(std::views::keys(stand_ins_), ", "));
    }
    line += checks_hazards() ? "" : "; not checked for hazards";
    line += hazards_ == 0 ? "" : "; " + counted(hazards_, "hazard");
    line += faults_.empty() ? "" : "; " + counted(total_of(faults_), "fault");
    line += unsupported_.empty() ? "" : "; " + counted(total_of(unsupported_), "unsupported call");
    frontend::tell("origin", line);
}

Json Tally::report() const {
    const auto listed = [](const std::map<std::string, Failure>& failures) {
        Json list = Json::array();
        for (const auto& [message, failure] : failures) {
            list.push_back({{"message", message},
                            {"count", failure.count},
                            {"test", failure.test.empty() ? Json() : Json(failure.test)}});
        }
        return list;
    };
    const std::optional<Verification> verification = weakest();
    Json report = {{"origin", origin_.empty() ? Json() : Json(origin_)},
                   {"launches", launches()},
                   {"verification", verification ? Json(name(*verification)) : Json()},
                   {"kernels", Json::array()},
                   {"stood_in", Json::array()},
                   {"hazards", checks_hazards() ? json_list(hazard_journal().told) : Json()},
                   {"ignored_hazards", json_list(hazard_journal().ignored)},
                   {"faults", listed(faults_)},
                   {"unsupported", listed(unsupported_)},
                   {"warnings", Json::array()}};
    for (const auto& [symbol, use] : kernels_) {
        if (use.count != 0) {
            report["kernels"].push_back({{"kernel", symbol},
                                         {"name", demangle(symbol)},
                                         {"launches", use.count},
                                         {"seconds", use.time.count()},
                                         {"verification", name(use.verification)}});
        }
    }
    for (const auto& [call, use] : stand_ins_) {
        report["stood_in"].push_back({{"call", call}, {"calls", use.count}, {"seconds", use.time.count()}});
    }
    for (const auto& [warning, symbol] : warnings_) {
        report["warnings"].push_back(fmt::format("kernel {}: {}", demangle(symbol), warning));
    }
    return report;
}

}  // namespace assay::cli
