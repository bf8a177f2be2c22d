#include "runtime/hazard.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "support/demangle.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace assay {
namespace {

std::string name_of(const std::string& symbol) {
    return printable(plain_name(demangle(symbol)));
}

}  // namespace

std::string Hazard::key() const {
    std::set<std::string> places;
    for (const Party& party : parties) {
        places.insert(fmt::format("{} {} {}", party.kernel, party.place.instruction, party.place.module_line));
    }
    return fmt::format("{} {}", kind, fmt::join(places, " "));
}

std::string Hazard::text() const {
    std::string lines = fmt::format("kernel {}: hazard: {}", name_of(kernel), problem);
    if (kernel.empty()) {
        lines = "hazard: " + problem;
    }
    if (count > 1) {
        lines += fmt::format(" ({} times)", with_commas(count));
    }
    for (const Party& party : parties) {
        lines += "\n  " + party.deed;
        if (party.kernel.empty()) {
            continue;
        }
        lines += "\n    ";
        if (party.kernel != kernel) {
            lines += fmt::format("kernel {}, ", name_of(party.kernel));
        }
        if (!party.place.file.empty()) {
            lines += fmt::format("{}:{}, ", printable(party.place.file), party.place.line);
        }
        lines += party.place.instruction;
    }
    return lines + "\n  " + remedy;
}

bool checks_hazards() {
    const std::string value = environment_variable(unchecked_variable);
    return value.empty() || value == "0";
}

bool ignores_hazards_of(const std::string& symbol) {
    const std::string patterns = environment_variable(ignore_variable);
    const std::string whole = demangle(symbol);
    const std::string names[] = {symbol, std::string(without_signature(whole)), plain_name(whole)};
    return std::ranges::any_of(split(patterns, '\n'), [&](std::string_view pattern) {
        return !pattern.empty() && std::ranges::any_of(names, [&](const std::string& name) {
            return ::fnmatch(std::string(pattern).c_str(), name.c_str(), 0) == 0;
        });
    });
}

bool HazardList::add(const Hazard& hazard) {
    const std::lock_guard lock(mutex_);
    const auto [entry, is_new] = by_key_.try_emplace(hazard.key(), hazards_.size());
    if (is_new) {
        hazards_.push_back(hazard);
    } else {
        hazards_[entry->second].count += hazard.count;
    }
    return is_new;
}

std::vector<Hazard> HazardList::all() const {
    const std::lock_guard lock(mutex_);
    return hazards_;
}

HazardJournal& hazard_journal() {
    static auto& journal = *new HazardJournal;  // Streams may outlive statics.
    return journal;
}

}  // namespace assay
