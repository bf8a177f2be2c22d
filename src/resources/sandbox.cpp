#include "resources/sandbox.hpp"

#include <cmath>

#include "support/fail.hpp"
#include "support/interrupt.hpp"
#include "support/text.hpp"

namespace assay::resources {
namespace {

constexpr uint64_t most_instructions = 10'000'000;
constexpr size_t most_allocated_bytes = size_t{256} << 20;  // In all, which also bounds the time spent on strings.

/// Lua starts a message with this name and the line.
constexpr std::string_view chunk_name = "=rules";

Sandbox& sandbox_of(lua_State* state) {
    void* sandbox = nullptr;
    lua_getallocf(state, &sandbox);
    return *static_cast<Sandbox*>(sandbox);
}

}  // namespace

Sandbox::Sandbox(std::string file, bool watches_range)
    : file_(std::move(file)), watches_range_(watches_range), state_(lua_newstate(allocate, this), lua_close) {
    if (!state_) {
        throw std::bad_alloc();
    }
    lua_sethook(state(), before_instruction, LUA_MASKCOUNT, 1);
}

void* Sandbox::allocate(void* sandbox, void* block, size_t old_bytes, size_t new_bytes) {
    if (new_bytes == 0) {
        std::free(block);
        return nullptr;
    }
    size_t& allocated = static_cast<Sandbox*>(sandbox)->allocated_bytes_;
    const size_t growth = block == nullptr ? new_bytes : new_bytes - std::min(old_bytes, new_bytes);
    if (growth > most_allocated_bytes - allocated) {
        return nullptr;
    }
    allocated += growth;
    return std::realloc(block, new_bytes);
}

/// Lua may be built to unwind with longjmp, so it is told of an Error only once that has been caught.
template <typename Body>
int Sandbox::guarded(int level, const Body& body) {
    try {
        return at_place([&] { return place_at(level); }, body);
    } catch (const Error& error) {
        failure_ = error;
    }
    lua_pushnil(state());
    return lua_error(state());
}

int Sandbox::call(lua_State* state) {
    return sandbox_of(state).guarded(1, *static_cast<const Function*>(lua_touserdata(state, lua_upvalueindex(1))));
}

void Sandbox::before_instruction(lua_State* state, lua_Debug* frame) {
    Sandbox& sandbox = sandbox_of(state);
    sandbox.guarded(0, [&] {
        check_interrupt();
        if (++sandbox.instructions_ > most_instructions) {
            bad_input("the rules run past the limit of {}; look for an endless loop",
                      counted(most_instructions, "step"));
        }
        if (sandbox.watches_range_) {
            sandbox.check_range(frame);
        }
        return 0;
    });
}

/// Lua lists a function's temporary values after its named ones.
void Sandbox::check_range(lua_Debug* frame) const {
    constexpr double limit = 9e18;  // Below 2^63 by far more than rounding can hide.
    for (int index = 1; lua_getlocal(state(), frame, index) != nullptr; ++index) {
        const double value = lua_type(state(), -1) == LUA_TNUMBER ? lua_tonumber(state(), -1) : 0;
        lua_pop(state(), 1);
        if (!(std::abs(value) < limit)) {
            bad_input("the arithmetic overflows or divides by zero: it reaches {:.4g}, and must stay within {:g}",
                      value, limit);
        }
    }
}

void Sandbox::push(Function function) {
    lua_pushlightuserdata(state(), &functions_.emplace_back(std::move(function)));
    lua_pushcclosure(state(), call, 1);
}

std::string Sandbox::place() const {
    return place_at(1);
}

std::string Sandbox::place_at(int level) const {
    lua_Debug frame{};
    if (lua_getstack(state(), level, &frame) == 0 || lua_getinfo(state(), "l", &frame) == 0) {
        return file_;
    }
    return fmt::format("{}, line {}", file_, frame.currentline);
}

void Sandbox::run(const std::string& text) {
    int status = luaL_loadbufferx(state(), text.data(), text.size(), chunk_name.data(), "t");
    if (status == LUA_OK) {
        status = lua_pcall(state(), 0, 0, 0);
    }
    if (failure_) {
        throw Error(*failure_);
    }
    if (status == LUA_ERRMEM) {
        bad_input("{}: the rules take more than the limit of {} MiB", file_, most_allocated_bytes >> 20);
    }
    if (status != LUA_OK) {
        const std::string message =
            printable(lua_type(state(), -1) == LUA_TSTRING ? lua_tostring(state(), -1) : "it failed");
        const std::string start = std::string(chunk_name.substr(1)) + ':';
        bad_input("{}{}{:.300}", file_, message.starts_with(start) ? ", line " : ": ",
                  message.substr(message.starts_with(start) ? start.size() : 0));
    }
}

}  // namespace assay::resources
