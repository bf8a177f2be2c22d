#include "runtime/timeline.hpp"

#include <algorithm>

namespace assay {

void Timeline::Past::add(const Past& other) {
    all_up_to = std::max(all_up_to, other.all_up_to);
    for (const auto& [line, last] : other.last_of_line) {
        last_of_line[line] = std::max(last_of_line[line], last);
    }
}

bool Timeline::has(const Past& past, uint32_t number) const {
    if (number <= std::max(forgotten_, past.all_up_to)) {
        return true;
    }
    const auto last = past.last_of_line.find(entries_[number - forgotten_ - 1].line);
    return last != past.last_of_line.end() && last->second >= number;
}

bool Timeline::is_in(const Past& past, uint32_t number) const {
    const std::lock_guard lock(mutex_);
    return has(past, number);
}

void Timeline::settle(Past& past) const {
    past.all_up_to = std::max(past.all_up_to, forgotten_);
    while (past.all_up_to < forgotten_ + entries_.size() && has(past, past.all_up_to + 1)) {
        ++past.all_up_to;
    }
    std::erase_if(past.last_of_line, [&](const auto& entry) { return entry.second <= past.all_up_to; });
}

Timeline::Moment Timeline::add(uint32_t line, Past& past, const Command& command) {
    constexpr std::array<std::string_view, std::variant_size_v<Command>> nouns = {"a kernel", "a copy", "a fill",
                                                                                  "a call of a library"};
    const auto* const call = std::get_if<KernelCall>(&command);
    const std::lock_guard lock(mutex_);
    past.add(of_host_);
    settle(past);
    entries_.push_back({line, call == nullptr ? nullptr : call->kernel, nouns.at(command.index())});
    Moment moment{this, static_cast<uint32_t>(forgotten_ + entries_.size()), forgotten_, past};
    past.last_of_line[line] = moment.number;
    return moment;
}

void Timeline::forget_if_idle() {
    settle(of_host_);
    if (of_host_.all_up_to == forgotten_ + entries_.size()) {
        forgotten_ = of_host_.all_up_to;
        entries_.clear();
    }
}

void Timeline::note_host_knows(const Past& past) {
    const std::lock_guard lock(mutex_);
    of_host_.add(past);
    forget_if_idle();
}

Timeline::Past Timeline::known_to_host() const {
    const std::lock_guard lock(mutex_);
    return of_host_;
}

uint32_t Timeline::last() const {
    const std::lock_guard lock(mutex_);
    return forgotten_ + entries_.size();
}

Timeline::Entry Timeline::entry_of(uint32_t number) const {
    const std::lock_guard lock(mutex_);
    return number > forgotten_ ? entries_[number - forgotten_ - 1] : Entry{.noun = "a command"};
}

}  // namespace assay
