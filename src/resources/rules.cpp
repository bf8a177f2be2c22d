#include "resources/rules.hpp"

#include <unordered_map>
#include <utility>

#include "resources/sandbox.hpp"
#include "support/fail.hpp"
#include "support/pattern.hpp"
#include "support/text.hpp"
#include "support/text_reader.hpp"

namespace assay::resources {
namespace {

/// The Lua type of the receipt's objects and arrays.
constexpr const char* section_type = "section";

/// One run of the rules.
class Evaluation {
public:
    /// Lua's integers wrap in silence. So the rules run once more with floats for the receipt's numbers, under watch.
    enum class Numbers { exact, watched_floats };

    Evaluation(const Rules& rules, const JsonField& receipt, Numbers numbers)
        : receipt_(receipt),
          numbers_(numbers),
          sandbox_(rules.path, numbers == Numbers::watched_floats),
          lua_(sandbox_.state()) {
        luaL_newmetatable(lua_, section_type);
        set_member("__index", [this] { return push(member(section_at(1))); });
        set_member("__len", [this] { return push_count(section_at(1).size()); });
        set_member("next item", [this] { return next_item(); });
        lua_pop(lua_, 1);

        lua_pushglobaltable(lua_);
        define_rules();
        define_helpers();
        push(receipt);
        lua_setfield(lua_, -2, "receipt");
        lua_newtable(lua_);
        set_member("__index", [this] { return push(member(receipt_)); });
        lua_setmetatable(lua_, -2);
        lua_pop(lua_, 1);

        sandbox_.run(rules.text);
    }

    std::vector<Verdict> take_verdicts() { return std::move(verdicts_); }

private:
    void set_member(const char* name, Sandbox::Function function) {
        sandbox_.push(std::move(function));
        lua_setfield(lua_, -2, name);
    }

    void define_rules() {
        set_member("equal", [this] {
            require_arguments(3, "equal(NAME, VALUE, EXPECTED)");
            if (lua_type(lua_, 2) != lua_type(lua_, 3)) {
                bad_input("equal is given a {} and a {}", luaL_typename(lua_, 2), luaL_typename(lua_, 3));
            }
            return conclude(lua_rawequal(lua_, 2, 3), {{"value", plain_at(2)}, {"expected", plain_at(3)}});
        });
        for (const bool is_upper : {true, false}) {
            const char* name = is_upper ? "at_most" : "at_least";
            set_member(name, [this, is_upper, name] {
                require_arguments(3, fmt::format("{}(NAME, VALUE, LIMIT)", name));
                require_type(2, LUA_TNUMBER);
                require_type(3, LUA_TNUMBER);
                return conclude(lua_compare(lua_, is_upper ? 2 : 3, is_upper ? 3 : 2, LUA_OPLE),
                                {{"value", plain_at(2)}, {name, plain_at(3)}});
            });
        }
        set_member("holds", [this] {
            require_arguments(2, "holds(NAME, CONDITION)");
            require_type(2, LUA_TBOOLEAN);
            return conclude(lua_toboolean(lua_, 2), fields_read_);
        });
    }

    void define_helpers() {
        set_member("has", [this] {
            require_arguments(2, "has(SECTION, KEY)");
            const std::optional<JsonField> field = section_at(1).find(text_at(2));
            lua_pushboolean(lua_, static_cast<int>(field && !field->value().is_null()));
            return 1;
        });
        set_member("matches", [this] {
            require_arguments(2, "matches(TEXT, PATTERN)");
            const std::string pattern = text_at(2);
            lua_pushboolean(
                lua_, static_cast<int>(patterns_.try_emplace(pattern, pattern).first->second.matches(text_at(1))));
            return 1;
        });
        set_member("ipairs", [this] {
            require_arguments(1, "ipairs(ARRAY)");
            luaL_getmetatable(lua_, section_type);
            lua_getfield(lua_, -1, "next item");
            lua_pushvalue(lua_, 1);
            lua_pushinteger(lua_, 0);
            return 3;
        });
    }

    /// Of an array of the receipt, or of the rules' own.
    int next_item() {
        require_type(2, LUA_TNUMBER);
        const auto done = static_cast<size_t>(lua_tointeger(lua_, 2));
        const bool is_own = lua_istable(lua_, 1);
        if (done >= (is_own ? lua_rawlen(lua_, 1) : section_at(1).size())) {
            return 0;
        }
        lua_pushinteger(lua_, static_cast<lua_Integer>(done + 1));
        if (is_own) {
            lua_rawgeti(lua_, 1, static_cast<lua_Integer>(done + 1));
        } else {
            push(section_at(1).item(done));
        }
        return 2;
    }

    int conclude(int passed, Json numbers) {
        constexpr size_t most_verdicts = 1'000'000;
        if (verdicts_.size() == most_verdicts) {
            bad_input("there are more than the limit of {}", counted(most_verdicts, "rule"));
        }
        verdicts_.push_back({text_at(1), sandbox_.place(), passed != 0, std::move(numbers)});
        fields_read_ = Json::object();
        return 0;
    }

    /// The one that the second argument names. Lua counts from 1.
    [[nodiscard]] JsonField member(const JsonField& section) const {
        if (lua_type(lua_, 2) != LUA_TNUMBER) {
            return section[text_at(2)];
        }
        const lua_Integer number = lua_tointeger(lua_, 2);
        if (number < 1 || static_cast<size_t>(number) > section.size()) {
            section.fail(fmt::format("has no item {}; rules count its {} from 1", lua_tonumber(lua_, 2),
                                     counted(section.size(), "item")));
        }
        return section.item(number - 1);
    }

    int push_count(lua_Integer count) {
        if (numbers_ == Numbers::exact) {
            lua_pushinteger(lua_, count);
        } else {
            lua_pushnumber(lua_, static_cast<double>(count));
        }
        return 1;
    }

    int push(const JsonField& field) {
        constexpr size_t most_fields_shown = 16;
        const Json& value = field.value();
        if (value.is_structured()) {
            const JsonField* kept = &sections_.try_emplace(&value, field).first->second;
            *static_cast<const JsonField**>(lua_newuserdatauv(lua_, sizeof(void*), 0)) = kept;
            luaL_setmetatable(lua_, section_type);
            return 1;
        }
        if (fields_read_.size() == most_fields_shown) {
            fields_read_.erase(fields_read_.begin());
        }
        fields_read_[field.path()] = value;
        if (value.is_number_integer()) {
            push_count(value.is_number_unsigned() ? static_cast<int64_t>(field.number(0, INT64_MAX))
                                                  : value.get<int64_t>());
        } else if (value.is_number()) {
            lua_pushnumber(lua_, value.get<double>());
        } else if (value.is_boolean()) {
            lua_pushboolean(lua_, static_cast<int>(field.flag()));
        } else if (value.is_string()) {
            lua_pushlstring(lua_, field.text().data(), field.text().size());
        } else {
            field.fail("is null");
        }
        return 1;
    }

    void require_arguments(int count, std::string_view form) const {
        if (lua_gettop(lua_) != count) {
            bad_input("write {}; this call has {}", form, counted(lua_gettop(lua_), "argument"));
        }
    }

    void require_type(int index, int type) const {
        if (lua_type(lua_, index) != type) {
            bad_input("argument {} must be a {}, and is a {}", index, lua_typename(lua_, type),
                      luaL_typename(lua_, index));
        }
    }

    [[nodiscard]] const JsonField& section_at(int index) const {
        void* section = luaL_testudata(lua_, index, section_type);
        if (section == nullptr) {
            bad_input("argument {} must be an object or array of the receipt, and is a {}", index,
                      luaL_typename(lua_, index));
        }
        return **static_cast<const JsonField**>(section);
    }

    [[nodiscard]] std::string text_at(int index) const {
        require_type(index, LUA_TSTRING);
        size_t size = 0;
        const char* text = lua_tolstring(lua_, index, &size);
        return {text, size};
    }

    [[nodiscard]] Json plain_at(int index) const {
        switch (lua_type(lua_, index)) {
            case LUA_TNUMBER:
                return lua_isinteger(lua_, index) != 0 ? Json(lua_tointeger(lua_, index))
                                                       : Json(lua_tonumber(lua_, index));
            case LUA_TBOOLEAN: return lua_toboolean(lua_, index) != 0;
            case LUA_TSTRING: return text_at(index);
            default:
                bad_input("argument {} must be a number, string or boolean, and is a {}", index,
                          luaL_typename(lua_, index));
        }
    }

    const JsonField& receipt_;
    Numbers numbers_;
    std::unordered_map<const Json*, JsonField> sections_;
    std::unordered_map<std::string, KernelPattern> patterns_;
    Json fields_read_ = Json::object();  // Since the last rule.
    std::vector<Verdict> verdicts_;
    Sandbox sandbox_;
    lua_State* lua_;
};

}  // namespace

Rules read_rules(const std::string& path) {
    constexpr size_t largest_bytes = size_t{1} << 20;
    Sha256 hash;
    std::string text = read_text_file(path, largest_bytes, &hash);
    return {path, std::move(text), to_hex(hash.finish())};
}

std::vector<Verdict> apply(const Rules& rules, const JsonField& receipt) {
    std::vector<Verdict> verdicts = Evaluation(rules, receipt, Evaluation::Numbers::exact).take_verdicts();
    if (verdicts.empty()) {
        bad_input("{} states no rule for this receipt; call equal, at_most, at_least or holds", rules.path);
    }
    const Evaluation watched(rules, receipt, Evaluation::Numbers::watched_floats);
    return verdicts;
}

}  // namespace assay::resources
