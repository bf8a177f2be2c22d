#pragma once

// The encoding of launches and their answers between processes. Integers are little-endian.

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

private:
    std::string_view take(uint64_t count);

    std::string_view rest_;
};

void encode(WireWriter& out, const DeviceInfo& info);
void encode(WireWriter& out, const Compilation& compilation);
void encode(WireWriter& out, const Error& error);
DeviceInfo decode_device_info(WireReader& in);
Compilation decode_compilation(WireReader& in);
Error decode_error(WireReader& in);

/// A launch without its module and the contents of its buffers. Those lie in one block of memory, in order, each at
/// a multiple of `buffer_alignment`.
void encode(WireWriter& out, const Launch& launch);
Launch decode_launch(WireReader& in, Module module, std::span<std::byte> block);

/// Where each buffer starts in that block; the last entry is the block's size.
std::vector<size_t> buffer_starts(const Launch& launch);

}  // namespace assay
