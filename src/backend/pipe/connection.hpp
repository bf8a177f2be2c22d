#pragma once

#include <optional>
#include <string>

#include "runtime/wire.hpp"
#include "support/descriptor.hpp"

namespace assay::pipe {

/// Thrown by a Connection, for its owner to put in words.
struct Broken {
    enum class Cause { closed, silent };

    Cause cause;
};

/// Bytes to and from another process. Memory grows only with the bytes that arrive.
class Connection {
public:
    /// A write is held to the patience only if `output` does not block.
    Connection(Descriptor input, Descriptor output) : input_(std::move(input)), output_(std::move(output)) {}

    /// The longest that the other side may stay silent, or leave its input unread.
    void set_patience(Seconds patience) { patience_ = patience; }

    /// Nothing at the end of the input.
    std::optional<uint8_t> next_opcode();

    std::string read(size_t count);

    template <typename Value>
    Value get() {
        return load<Value>(read(sizeof(Value)).data());
    }

    /// A u32 length; one past the limit is an Error that names `what`.
    size_t get_length(std::string_view what);

    /// A u32 length and that many bytes.
    std::string get_sized(std::string_view what) { return read(get_length(what)); }

    void write(std::string_view bytes);

    /// One of assay's own messages: the opcode, a u32 length, the body.
    void write_message(uint8_t opcode, std::string_view body);

    void close_output() { output_ = Descriptor(); }

private:
    bool refill();
    void await(const Descriptor& descriptor, short events) const;

    Descriptor input_;
    Descriptor output_;
    Seconds patience_ = Seconds::max();
    std::string buffer_;
    std::string_view unread_;
};

}  // namespace assay::pipe
