#pragma once

#include <nlohmann/json.hpp>
#include <optional>

namespace assay {

using Json = nlohmann::ordered_json;

/// A value in a user's JSON, which must outlive it. Whatever is missing or of the wrong kind is an Error with its
/// place.
class JsonField {
public:
    /// `file` is how messages call the whole.
    JsonField(const Json& value, std::string file) : value_(value), place_(std::move(file) + ": ") {}

    [[nodiscard]] JsonField operator[](const std::string& key) const;
    [[nodiscard]] std::optional<JsonField> find(const std::string& key) const;
    [[nodiscard]] std::vector<JsonField> items() const;

    [[nodiscard]] const std::string& text() const;
    [[nodiscard]] bool flag() const;
    [[nodiscard]] uint64_t number(uint64_t lowest = 0, uint64_t highest = UINT64_MAX) const;

    /// Of a string of hex digits.
    [[nodiscard]] uint64_t bits() const;
    [[nodiscard]] std::string bytes() const;

    [[nodiscard]] const Json& value() const { return value_; }

    /// `complaint` follows the place, as in "must be a string".
    [[noreturn]] void fail(std::string_view complaint) const;

private:
    [[nodiscard]] JsonField child(const Json& value, const std::string& step) const;

    const Json& value_;
    std::string place_;
};

/// Refuses duplicate keys and deep nesting.
Json parse_json(std::string_view text, const std::string& file);

/// The same for a file in any encoding that TextReader takes.
Json read_json(const std::string& path, size_t limit);

}  // namespace assay
