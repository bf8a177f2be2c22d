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
    Inspector(const std::string& file, std::string_view notation) : file_(file), notation_(notation) {}

    bool start_object(size_t /*size*/) override { return open(); }
    bool start_array(size_t /*size*/) override { return open(); }
    bool end_object() override { return close(); }
    bool end_array() override { return close(); }

    bool key(std::string& name) override {
        constexpr size_t most_keys = 16384;  // An ordered object finds a key by scanning.
        Level& level = levels_.back();
        const auto [entry, is_new] = level.keys.insert(name);
        level.key = &*entry;
        if (!is_new) {
            bad_input("{}: an object has the key {} twice, at {}; remove one", file_, in_quotes(name), place());
        }
        if (level.keys.size() > most_keys) {
            bad_input("{}: an object is over the limit of {}", file_, counted(most_keys, "key"));
        }
        return true;
    }

    bool parse_error(size_t /*position*/, const std::string& /*token*/, const Json::exception& error) override {
        const std::string_view reason = error.what();
        bad_input("{} is not valid {}: {:.200}", file_, notation_, reason.substr(reason.find(']') + 2));
    }

    /// The library would round a whole number that it cannot hold.
    bool number_float(double /*value*/, const std::string& text) override {
        if (!text.empty() && text.find_first_of(".eE") == std::string::npos) {
            bad_input("{}: {} overflows 64 bits", file_, place());
        }
        return pass_value();
    }

    bool null() override { return pass_value(); }
    bool boolean(bool /*value*/) override { return pass_value(); }
    bool number_integer(int64_t /*value*/) override { return pass_value(); }
    bool number_unsigned(uint64_t /*value*/) override { return pass_value(); }
    bool string(std::string& /*value*/) override { return pass_value(); }
    bool binary(Json::binary_t& /*value*/) override { return pass_value(); }

private:
    struct Level {
        std::set<std::string> keys;
        const std::string* key = nullptr;
        size_t index = 0;
    };

    bool open() {
        constexpr size_t deepest = 64;
        if (levels_.size() == deepest) {
            bad_input("{}: its nesting is deeper than the limit of {}", file_, deepest);
        }
        levels_.emplace_back();
        return true;
    }

    bool close() {
        levels_.pop_back();
        return pass_value();
    }

    bool pass_value() {
        if (!levels_.empty()) {
            ++levels_.back().index;
        }
        return true;
    }

    [[nodiscard]] std::string place() const {
        std::string path;
        for (const Level& level : levels_) {
            path += level.key == nullptr ? fmt::format("[{}]", level.index) : (path.empty() ? "" : ".") + *level.key;
        }
        return path.empty() ? "the whole" : fmt::format("{:.200}", printable(path));
    }

    const std::string& file_;
    std::string_view notation_;
    std::vector<Level> levels_;
};

/// Gives each item of a list at the top to `take`, and then drops it.
Json parse_without_list(const std::string& text, const std::string& key, const std::function<void(const Json&)>& take) {
    using Event = Json::parse_event_t;
    bool is_in_list = false;
    return Json::parse(text, [&](int depth, Event event, const Json& parsed) {
        if (depth == 1 && event == Event::key) {
            is_in_list = parsed == key;
        }
        const bool ends_item = is_in_list && depth == 2 &&
                               (event == Event::object_end || event == Event::array_end || event == Event::value);
        if (ends_item) {
            take(parsed);
        }
        return !ends_item;
    });
}

}  // namespace

void JsonField::fail(std::string_view complaint) const {
    bad_input("{}: {} {}", file_, path_.empty() ? "the whole" : printable(path_), complaint);
}

JsonField JsonField::child(const Json& value, const std::string& step) const {
    JsonField field(value, file_);
    field.path_ = path_ + (path_.empty() || step.starts_with('[') ? "" : ".") + step;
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

size_t JsonField::size() const {
    if (!value_.is_array()) {
        fail("must be an array");
    }
    return value_.size();
}

JsonField JsonField::item(size_t index) const {
    const std::string step = fmt::format("[{}]", index);
    if (index >= size()) {
        child(value_, step).fail("is missing");
    }
    return child(value_[index], step);
}

std::vector<JsonField> JsonField::items() const {
    std::vector<JsonField> fields;
    while (fields.size() < size()) {
        fields.push_back(item(fields.size()));
    }
    return fields;
}

std::vector<std::string> JsonField::keys() const {
    if (!value_.is_object()) {
        fail("must be an object");
    }
    std::vector<std::string> names;
    for (const auto& entry : value_.items()) {
        names.push_back(entry.key());
    }
    return names;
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
    const std::optional<uint64_t> value = whole_number(text(), 16);
    if (!value) {
        fail("must be up to 16 hex digits");
    }
    return *value;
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

void JsonField::require_format(std::string_view name, uint64_t newest_version) const {
    if ((*this)["format"].text() != name) {
        (*this)["format"].fail(fmt::format("must be \"{}\"", name));
    }
    if (const uint64_t version = (*this)["version"].number(1); version > newest_version) {
        unsupported("{} has format version {}, and this assay reads up to {}; use a newer one", file_, version,
                    newest_version);
    }
}

JsonWithList::JsonWithList(std::string text, std::string file, std::string list_key)
    : text_(std::move(text)), file_(std::move(file)), list_key_(std::move(list_key)) {
    Inspector inspector(file_, "JSON");
    Json::sax_parse(text_, &inspector);
    head_ = parse_without_list(text_, list_key_, [](const Json&) {});
    static_cast<void>(head()[list_key_].size());
}

void JsonWithList::for_each_item(const std::function<void(const JsonField&)>& visit) const {
    const JsonField list = head()[list_key_];
    size_t index = 0;
    parse_without_list(text_, list_key_,
                       [&](const Json& item) { visit(list.child(item, fmt::format("[{}]", index++))); });
}

Json parse_json(std::string_view text, const std::string& file) {
    Inspector inspector(file, "JSON");
    Json::sax_parse(text, &inspector);
    return Json::parse(text);
}

Json parse_message_pack(std::string_view bytes, const std::string& file) {
    Inspector inspector(file, "MessagePack");
    Json::sax_parse(bytes, &inspector, Json::input_format_t::msgpack);
    return Json::from_msgpack(bytes);
}

Json read_json(const std::string& path, size_t limit, Sha256* raw) {
    return parse_json(read_text_file(path, limit, raw), path);
}

}  // namespace assay
