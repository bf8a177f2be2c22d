#pragma once

// The encoding of launches and their answers between processes, which docs/protocol.md makes public.

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include "assay/device.hpp"
#include "support/bits.hpp"

namespace assay {

class WireWriter {
public:
    template <typename Value>
    WireWriter& put(Value value) {
        static_assert(std::is_arithmetic_v<Value> || std::is_enum_v<Value>);
        bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
        return *this;
    }
    WireWriter& put_text(std::string_view text);
    WireWriter& put_raw(std::string_view bytes) {
        bytes_.append(bytes);
        return *this;
    }

    [[nodiscard]] const std::string& bytes() const { return bytes_; }

private:
    std::string bytes_;
};

/// Throws an Error rather than read past the end.
class WireReader {
public:
    explicit WireReader(std::string_view bytes) : rest_(bytes) {}

    template <typename Value>
    Value get() {
        return load<Value>(take(sizeof(Value)).data());
    }
    std::string_view get_text() { return take(get<uint64_t>()); }
    std::string_view take(uint64_t count);
    [[nodiscard]] size_t remaining() const { return rest_.size(); }

private:
    std::string_view rest_;
};

void encode(WireWriter& out, const DeviceInfo& info);
void encode(WireWriter& out, const Compilation& compilation);
void encode(WireWriter& out, const Error& error);
void encode(WireWriter& out, const Grouping& grouping);
Grouping decode_grouping(WireReader& in);
DeviceInfo decode_device_info(WireReader& in);
Compilation decode_compilation(WireReader& in);
Error decode_error(WireReader& in);

/// Reads the six sides of a grid and a group.
void decode_shape(WireReader& in, Launch& launch);
std::vector<BufferPointer> decode_pointers(WireReader& in);

/// A launch without its module, its grouping and the contents of its buffers.
void encode(WireWriter& out, const Launch& launch);

/// Gives one block of memory for all the buffers, or throws an Error. `input_bytes` of them are for the kernel to read.
using BlockSource = std::function<std::span<std::byte>(uint64_t block_bytes, uint64_t input_bytes)>;

/// The buffers lie in the block in order, each at a multiple of `buffer_alignment`.
Launch decode_launch(WireReader& in, Module module, const BlockSource& block_source);

/// Where each buffer starts in that block; the last entry is the block's size.
std::vector<size_t> buffer_starts(const Launch& launch);

/// The contents of the launch's buffers, one after another, but for those of one use.
void encode_contents(WireWriter& out, const Launch& launch, Buffer::Use left_out);
void decode_contents(WireReader& in, const Launch& launch, Buffer::Use left_out);

}  // namespace assay
