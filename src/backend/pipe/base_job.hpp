#pragma once

#include <array>
#include <optional>

#include "backend/pipe/protocol.hpp"
#include "runtime/backend.hpp"
#include "runtime/wire.hpp"

namespace assay::pipe {

/// What the requests since the last begin or execute have set up. An error waits for the execute; the first one wins.
class BaseJob {
public:
    explicit BaseJob(Seconds timeout) : timeout_(timeout) {}

    void set_shader(std::string code) { shader_ = {std::move(code), false}; }
    void set_shader_file(std::string path) { shader_ = {std::move(path), true}; }
    void set_data(uint32_t index, std::string bytes);
    void want_result(uint32_t index, uint32_t size);
    void set_group_memory(uint32_t bytes) { shared_bytes_ = bytes; }
    void set_kernel(std::string name) { kernel_ = std::move(name); }
    void set_timeout(Seconds timeout) { timeout_ = timeout; }
    void set_arguments(WireReader fields);
    void note_error(const std::string& message);

    /// Runs it, and returns the whole reply. `shape` holds the grid and the group.
    std::string execute(Device& device, WireReader shape);

private:
    struct Shader {
        std::string text;
        bool is_path = false;
    };

    struct Slot {
        std::string data;  ///< It is filled up to `size` only for a launch.
        size_t size = 0;
        bool is_given = false;
        bool is_wanted = false;
    };

    struct Arguments {
        std::vector<BufferPointer> pointers;
        std::string bytes;
    };

    Slot* grown_slot(uint32_t index, size_t size);
    [[nodiscard]] Module module() const;
    [[nodiscard]] KernelSignature choose_kernel(Device& device, const Module& module) const;
    [[nodiscard]] Arguments buffers_as_arguments(const KernelSignature& kernel) const;
    Seconds run(Device& device, WireReader shape);

    std::optional<Shader> shader_;
    std::array<Slot, base_buffers> slots_;
    uint32_t shared_bytes_ = 0;
    std::optional<std::string> kernel_;
    Seconds timeout_;
    std::optional<Arguments> arguments_;
    std::optional<std::string> error_;
};

}  // namespace assay::pipe
