#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "assay/device.hpp"
#include "io/settings.hpp"

namespace assay::frontend {

/// One field of a request, by name. The command line parses flags into these, and Python sets them from keywords.
struct Option {
    /// It throws an Error for a bad value. For a switch, which has neither a value's name nor choices, it gets 0 or 1.
    using Setter = std::function<void(const std::string& value)>;

    /// A vector takes a value each time that the option is given.
    using Target = std::variant<bool*, std::string*, std::optional<std::string>*, std::vector<std::string>*, Setter>;

    std::string names;  ///< Such as "-d,--device", or a word for a positional argument.
    std::string value_name;
    std::string help;
    Target target;
    std::vector<std::string> choices;
    bool required = false;

    [[nodiscard]] bool is_switch() const { return value_name.empty() && choices.empty(); }
};

/// The options point into their request, which must outlive them.
using Options = std::vector<Option>;

Options operator+(Options first, const Options& more);

/// The first of its long flags, by which messages call it.
std::string flag_among(const std::string& names);

/// A whole number, for a field of any integer type or an optional one.
template <typename Field>
Option count_option(const std::string& names, std::string value_name, std::string help, Field& field, uint64_t lowest,
                    uint64_t highest) {
    const auto set = [&field, names, lowest, highest](const std::string& value) {
        field = parse_count(flag_among(names), value, lowest, highest);
    };
    return {names, std::move(value_name), std::move(help), set};
}

/// `meanings` has the value for each of the choices.
template <typename Field, typename Meaning = Field>
Option choice_option(std::string names, std::string help, Field& field, const std::vector<std::string>& choices,
                     const std::vector<Meaning>& meanings) {
    const auto set = [&field, choices, meanings](const std::string& value) {
        field = meanings[std::ranges::find(choices, value) - choices.begin()];
    };
    return {std::move(names), "", std::move(help), set, choices};
}

/// For a field that is what `parse` makes of the value.
template <typename Field, typename Parse>
Option parsed_option(std::string names, std::string value_name, std::string help, Field& field, Parse parse) {
    return {std::move(names), std::move(value_name), std::move(help),
            [&field, parse](const std::string& value) { field = parse(value); }};
}

Option device_option(std::string& device);
Option timeout_option(Seconds& timeout);

/// For a command whose outputs replace only files of their own kind.
Option force_option(bool& force);

/// Options by their long flags without the dashes. A switch that is on needs no value.
using Keywords = std::vector<std::pair<std::string, std::optional<std::string>>>;

/// Throws an Error for an unknown name or a bad value.
void set_options(const Options& options, const Keywords& keywords);

}  // namespace assay::frontend
