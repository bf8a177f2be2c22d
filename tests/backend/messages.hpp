#pragma once

// Messages of the pipe protocol, spelled out from docs/protocol.md with none of the product's code.

#include <cstdint>
#include <string>
#include <vector>

namespace assay::test {

inline std::string u32(uint32_t value) {
    return {reinterpret_cast<const char*>(&value), sizeof value};
}

inline std::string u64(uint64_t value) {
    return u32(value) + u32(value >> 32);
}

inline std::string f64(double value) {
    return {reinterpret_cast<const char*>(&value), sizeof value};
}

inline std::string u32s(const std::vector<uint32_t>& values) {
    return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(uint32_t)};
}

inline std::string op(int opcode) {
    return {static_cast<char>(opcode)};
}

inline std::string sized(int opcode, const std::string& body) {
    return op(opcode) + u32(body.size()) + body;
}

inline std::string text(const std::string& bytes) {
    return u64(bytes.size()) + bytes;
}

inline std::string buffer_data(uint32_t index, const std::vector<uint32_t>& words) {
    return op(4) + u32(index) + u32(4 * words.size()) + u32s(words);
}

inline std::string want_result(uint32_t index, uint32_t bytes) {
    return op(5) + u32(index) + u32(bytes);
}

inline std::string execute(uint32_t threads) {
    return op(6) + u32s({1, 1, 1, threads, 1, 1});
}

/// y[thread] += x[thread] + k
inline const std::string adder = R"(.version 8.0
    .target sm_90a
    .address_size 64
    .entry add(.param .u64 px, .param .u64 py, .param .u32 pk) {
    .reg .b64 x, y; .reg .b32 t, k, v;
    ld.param.u64 x, [px]; ld.param.u64 y, [py]; ld.param.u32 k, [pk]; mov.u32 t, %tid.x;
    mad.wide.u32 x, t, 4, x; mad.wide.u32 y, t, 4, y;
    ld.global.u32 v, [x]; add.u32 v, v, k; red.global.add.u32 [y], v; })";

inline std::string compile_adder() {
    return sized(129, text("key") + text(adder) + u32(3));
}

/// One thread adds 5 and 100 to 7.
inline std::string run_adder(uint64_t claimed_bytes = 4) {
    const std::string arguments = text(u64(0) + u64(0) + u32(100));
    const std::string pointers = u32(2) + u32(0) + u32(0) + u64(0) + u32(8) + u32(1) + u64(0);
    const std::string buffers = u32(2) + u64(4) + op(0) + op(0) + u64(claimed_bytes) + op(2) + op(0);
    const std::string launch = text("add") + u32s({1, 1, 1, 1, 1, 1, 0}) + f64(1) + arguments + pointers + buffers;
    return sized(130, text("key") + op(0) + launch + u32(5) + u32(7));
}

}  // namespace assay::test
