#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <optional>

namespace assay {

class Sha256;

using Json = nlohmann::ordered_json;

/// A value in a user's JSON, which must outlive it. Whatever is missing or of the wrong kind is an Error with its
/// place.
class JsonField {
public:
    /// `file` is how messages call the whole.
    JsonField(const Json& value, std::string file) : value_(value), file_(std::move(file)) {}

    [[nodiscard]] JsonField operator[](const std::string& key) const;
    [[nodiscard]] std::optional<JsonField> find(const std::string& key) const;
    [[nodiscard]] std::vector<std::string> keys() const;

    [[nodiscard]] size_t size() const;
    [[nodiscard]] JsonField item(size_t index) const;
    [[nodiscard]] std::vector<JsonField> items() const;

    [[nodiscard]] const std::string& text() const;
    [[nodiscard]] bool flag() const;
    [[nodiscard]] uint64_t number(uint64_t lowest = 0, uint64_t highest = UINT64_MAX) const;

    /// Of a string of hex digits.
    [[nodiscard]] uint64_t bits() const;
    [[nodiscard]] std::string bytes() const;

    [[nodiscard]] const Json& value() const { return value_; }

    /// Such as "kernels[2].name".
    [[nodiscard]] const std::string& path() const { return path_; }

    /// Checks the "format" and "version" of one of assay's own files.
    void require_format(std::string_view name, uint64_t newest_version) const;

    /// `complaint` follows the place, as in "must be a string".
    [[noreturn]] void fail(std::string_view complaint) const;

private:
    friend class JsonWithList;

    [[nodiscard]] JsonField child(const Json& value, const std::string& step) const;

    const Json& value_;
    std::string file_;
    std::string path_;
};

/// An object with one long list of objects, which is never built whole.
class JsonWithList {
public:
    JsonWithList(std::string text, std::string file, std::string list_key);

    /// With the list empty.
    [[nodiscard]] JsonField head() const { return {head_, file_}; }

    void for_each_item(const std::function<void(const JsonField&)>& visit) const;

private:
    std::string text_;
    std::string file_;
    std::string list_key_;
    Json head_;
};

/// Refuses duplicate keys, deep nesting and whole numbers past 64 bits.
Json parse_json(std::string_view text, const std::string& file);
Json parse_message_pack(std::string_view bytes, const std::string& file);

/// The same for a file in any encoding that TextReader takes.
Json read_json(const std::string& path, size_t limit, Sha256* raw = nullptr);

}  // namespace assay
