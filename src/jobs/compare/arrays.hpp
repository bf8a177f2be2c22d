#pragma once

#include <functional>
#include <map>
#include <optional>

#include "assay/value_type.hpp"
#include "fixtures/fixture.hpp"

namespace assay::replay {

/// Bytes to compare, little-endian, with what their file says about them.
struct Array {
    using Reader = std::function<void(uint64_t offset, std::span<std::byte> bytes)>;

    std::string name;
    uint64_t size = 0;
    Reader read;
    std::optional<ValueType> type;
    std::optional<std::vector<uint64_t>> shape;
    bool is_column_major = false;

    /// Of a capture: the same bytes before its launch.
    Reader read_before;

    /// It is compared if the other side has it too, and not missed otherwise.
    bool may_be_alone = false;
};

struct ArraySet {
    std::string path;
    std::vector<Array> arrays;

    /// One file with one array, whose name means nothing.
    bool is_single = false;

    struct Input {
        std::string name;
        std::vector<uint64_t> bits;
    };

    /// Of a report, which the other's must equal.
    std::vector<Input> inputs;

    /// Of an `oracle` report: what the other's must equal too, as JSON.
    std::map<std::string, std::string> settings;

    /// One of any folders inside a folder, whose files are not among the arrays.
    std::string subfolder;
};

/// An output folder, a capture's outputs, a .npy file, the JSON of `run` or `oracle`, or any other file as raw bytes.
/// With `at_start`, a capture gives its inputs instead.
ArraySet open_arrays(const std::string& path, bool at_start = false);

}  // namespace assay::replay
