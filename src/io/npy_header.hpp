#pragma once

// NumPy's .npy format, versions 1 to 3.

#include <cstdint>
#include <string>
#include <vector>

#include "assay/value_type.hpp"
#include "support/files.hpp"

namespace assay {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

struct NpyType {
    char kind = 'u';  ///< b, i, u, f, or V for opaque bytes.
    unsigned bytes = 4;
    bool big_endian = false;
    std::optional<ValueType> format;  ///< Of a float in memory that NumPy itself lacks, such as bf16.

    /// NumPy's own type where it has one, else unsigned bits.
    static NpyType of(ValueType type);

    /// Nothing if assay has no type of that kind and size.
    [[nodiscard]] std::optional<ValueType> value_type() const;

    [[nodiscard]] std::string text() const;
    bool operator==(const NpyType&) const = default;
};

struct NpyHeader {
    /// A plain array has one field, with no name.
    struct Field {
        std::string name;
        NpyType type;
        size_t offset = 0;
        std::string
            other_contents;  ///< Such as "an array", for a record's field of no number. Its type is then opaque.
    };

    std::vector<Field> fields;
    bool is_structured = false;
    size_t item_bytes = 0;
    bool fortran_order = false;
    std::vector<uint64_t> shape;
    uint64_t data_offset = 0;
};

/// Reads up to the first byte of data.
NpyHeader read_npy_header(InputFile& file);

/// Its length does not depend on the first dimension, so it can be written again once that is known.
std::string format_npy_header(const NpyHeader& header);

}  // namespace assay
