#pragma once

// What `assay capture` and the library that it injects tell each other.

#include <cstdint>
#include <string>
#include <vector>

namespace assay::capture {

struct Settings {
    std::string folder;  ///< Absolute. Empty to list the launches instead.
    std::string kernel_pattern;
    uint64_t skip = 0;
    uint64_t limit = 1;
    std::string log;  ///< A file to which the library appends a line for each Event.

    /// For the program that is about to start, and for its children.
    void put_in_environment() const;
    static Settings from_environment();
};

struct Event {
    enum class Kind : char { started = 's', launch = 'l', captured = 'c', warning = 'w' };

    Kind kind = Kind::warning;

    /// For a launch: its number, grid, group, shared bytes, whether it is in a graph, and symbol. Else a path or a
    /// message.
    std::vector<std::string> fields;

    [[nodiscard]] std::string line() const;
    static Event parse(std::string_view line);
};

}  // namespace assay::capture
