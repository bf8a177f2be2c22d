#include "lang/source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "support/text.hpp"

namespace assay {

std::string Source::describe(Place place) const {
    return fmt::format("{}, line {}, column {}", name, place.line, place.column);
}

std::string Source::annotate(Place place, std::string_view message) const {
    constexpr size_t context = 60;
    const std::vector<std::string_view> lines = split(text, '\n');
    const std::string_view line = lines[std::clamp<size_t>(place.line, 1, lines.size()) - 1];
    const size_t column = std::min<size_t>(std::max(place.column, 1) - 1, line.size());
    const size_t first = column - std::min(column, context);
    std::string shown(line.substr(first, 2 * context));
    std::ranges::replace_if(
        shown, [](char letter) { return std::iscntrl(static_cast<unsigned char>(letter)) != 0; }, ' ');
    const size_t end_of_headline = std::min(message.find('\n'), message.size());
    return fmt::format("{}: {}\n    {}\n    {:>{}}{}", describe(place), message.substr(0, end_of_headline), shown, "^",
                       column - first + 1, message.substr(end_of_headline));
}

void Source::fail(Place place, const std::string& message, ErrorKind kind) const {
    if (name.empty()) {
        throw Error(kind, message, place.line);
    }
    throw Error(kind, annotate(place, message));
}

}  // namespace assay
