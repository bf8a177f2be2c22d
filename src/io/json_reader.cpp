#include "io/json_reader.hpp"

#include <charconv>
#include <set>

#include "support/fail.hpp"
#include "support/text.hpp"
#include "support/text_reader.hpp"

namespace assay {
namespace {

/// A first pass that builds nothing, as the library's own callbacks take time quadratic in an array's length.
class Inspector final : public nlohmann::json_sax<Json> {
public:
    explicit Inspector(const std::string& file) : file_(file) {}

    bool start_object(size_t /*size*/) override { return open(); }
    bool start_array(size_t /*size*/) override { return open(); }
    bool end_object() override { return close(); }
    bool end_array() override { return close(); }

    bool key(std::string& name) override {
        constexpr size_t most_keys = 16384;  // An ordered object finds a key by scanning.
        if (!keys_.back().insert(name).second) {
            bad_input("{}: an object has the key {} twice; remove one", file_, in_quotes(name));
        }
        if (keys_.back().size() > most_keys) {
            bad_input("{}: an object is over the limit of {}", file_, counted(most_keys, "key"));
        }
        return true;
    }

    bool parse_error(size_t /*position*/, const std::string& /*token*/, const Json::exception& error) override {
        const std::string_view reason = error.what();
        bad_input("{} is not valid JSON: {:.200}", file_, reason.substr(reason.find(']') + 2));
    }

    bool null() override { return true; }
    bool boolean(bool /*value*/) override { return true; }
    bool number_integer(int64_t /*value*/) override { return true; }
    bool number_unsigned(uint64_t /*value*/) override { return true; }
    bool number_float(double /*value*/, const std::string& /*text*/) override { return true; }
    bool string(std::string& /*value*/) override { return true; }
    bool binary(Json::binary_t& /*value*/) override { return true; }

private:
    bool open() {
        constexpr size_t deepest = 64;
        if (keys_.size() == deepest) {
            bad_input("{}: its nesting is deeper than the limit of {}", file_, deepest);
        }
        keys_.emplace_back();
        return true;
    }

    bool close() {
        keys_.pop_back();
        return true;
    }

    const std::string& file_;
    std::vector<std::set<std::string>> keys_;
};

}  // namespace

void JsonField::fail(std::string_view complaint) const {
    bad_input("{}{} {}", place_, place_.ends_with(": ") ? "the whole" : "", complaint);
}

JsonField JsonField::child(const Json& value, const std::string& step) const {
    JsonField field(value, "");
    field.place_ = place_ + (place_.ends_with(": ") || step.starts_with('[') ? "" : ".") + step;
    return field;
}

std::optional<JsonField> JsonField::find(const std::string& key) const {
    if (!value_.is_object()) {
        fail("must be an object");
    }
    const auto found = value_.find(key);
    return found == value_.end() ? std::nullopt : std::optional(child(*found, key));
}

JsonField JsonField::operator[](const std::string& key) const {
    std::optional<JsonField> found = find(key);
    if (!found) {
        child(value_, key).fail("is missing");
    }
    return std::move(*found);
}

std::vector<JsonField> JsonField::items() const {
    if (!value_.is_array()) {
        fail("must be an array");
    }
    std::vector<JsonField> fields;
    for (const Json& item : value_) {
        fields.push_back(child(item, fmt::format("[{}]", fields.size())));
    }
    return fields;
}

const std::string& JsonField::text() const {
    if (!value_.is_string()) {
        fail("must be a string");
    }
    return value_.get_ref<const std::string&>();
}

bool JsonField::flag() const {
    if (!value_.is_boolean()) {
        fail("must be true or false");
    }
    return value_.get<bool>();
}

uint64_t JsonField::number(uint64_t lowest, uint64_t highest) const {
    if (!value_.is_number_unsigned() || value_.get<uint64_t>() < lowest || value_.get<uint64_t>() > highest) {
        fail(fmt::format("must be a whole number from {} to {}", lowest, highest));
    }
    return value_.get<uint64_t>();
}

uint64_t JsonField::bits() const {
    const std::string& digits = text();
    uint64_t value = 0;
    const auto [end, failure] = std::from_chars(digits.data(), digits.data() + digits.size(), value, 16);
    if (failure != std::errc() || end != digits.data() + digits.size()) {
        fail("must be up to 16 hex digits");
    }
    return value;
}

std::string JsonField::bytes() const {
    std::string result;
    for (std::string_view rest = text(); !rest.empty(); rest.remove_prefix(2)) {
        uint8_t value = 0;
        if (rest.size() < 2 || std::from_chars(rest.data(), rest.data() + 2, value, 16).ptr != rest.data() + 2) {
            fail("must be pairs of hex digits");
        }
        result += static_cast<char>(value);
    }
    return result;
}

Json parse_json(std::string_view text, const std::string& file) {
    Inspector inspector(file);
    Json::sax_parse(text, &inspector);
    return Json::parse(text);
}

Json read_json(const std::string& path, size_t limit) {
    return parse_json(read_text_file(path, limit), path);
}

}  // namespace assay
