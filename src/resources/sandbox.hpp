#pragma once

#include <functional>
#include <list>
#include <lua.hpp>
#include <memory>
#include <optional>
#include <string>

#include "assay/error.hpp"

namespace assay::resources {

/// A Lua state with no libraries, and with limits on time and memory.
class Sandbox {
public:
    /// Takes its arguments from the stack, pushes its results and returns their number. It may throw an Error.
    using Function = std::function<int()>;

    /// With `watches_range`, a float that is not finite or has over 63 bits before the point is an Error.
    Sandbox(std::string file, bool watches_range);
    Sandbox(const Sandbox&) = delete;
    Sandbox& operator=(const Sandbox&) = delete;

    [[nodiscard]] lua_State* state() const { return state_.get(); }

    void push(Function function);

    /// The file and line that called the running Function.
    [[nodiscard]] std::string place() const;

    /// Throws an Error with the place of whatever goes wrong.
    void run(const std::string& text);

private:
    static void* allocate(void* sandbox, void* block, size_t old_bytes, size_t new_bytes);
    static int call(lua_State* state);
    static void before_instruction(lua_State* state, lua_Debug* frame);

    template <typename Body>
    int guarded(int level, const Body& body);

    [[nodiscard]] std::string place_at(int level) const;
    void check_range(lua_Debug* frame) const;

    std::string file_;
    bool watches_range_;
    size_t allocated_bytes_ = 0;
    uint64_t instructions_ = 0;
    std::optional<Error> failure_;
    std::list<Function> functions_;
    std::unique_ptr<lua_State, void (*)(lua_State*)> state_;
};

}  // namespace assay::resources
