#include "capture/settings.hpp"

#include <algorithm>
#include <cstdlib>

#include "support/process.hpp"
#include "support/text.hpp"

namespace assay::capture {
namespace {

std::string variable(std::string_view name) {
    return "ASSAY_CAPTURE_" + std::string(name);
}

void put(std::string_view name, const std::string& value) {
    ::setenv(variable(name).c_str(), value.c_str(), 1);
}

std::string get(std::string_view name) {
    return environment_variable(variable(name));
}

}  // namespace

void Settings::put_in_environment() const {
    put("FOLDER", folder);
    put("KERNEL", kernel_pattern);
    put("SKIP", std::to_string(skip));
    put("LIMIT", std::to_string(limit));
    put("LOG", log);
}

Settings Settings::from_environment() {
    const auto number = [](std::string_view name) { return std::strtoull(get(name).c_str(), nullptr, 10); };
    return {get("FOLDER"), get("KERNEL"), number("SKIP"), number("LIMIT"), get("LOG")};
}

std::string Event::line() const {
    std::string text(1, static_cast<char>(kind));
    for (std::string field : fields) {
        std::ranges::replace_if(
            field, [](char letter) { return letter == '\t' || letter == '\n'; }, ' ');
        text.append("\t").append(field);
    }
    return text + "\n";
}

Event Event::parse(std::string_view line) {
    const std::vector<std::string_view> fields = split(line, '\t');
    return {static_cast<Kind>(line.empty() ? '\0' : line.front()), {fields.begin() + 1, fields.end()}};
}

}  // namespace assay::capture
