#include "number/cell.hpp"

namespace assay {

std::string format_cell(uint64_t bits, ValueType type) {
    if (type == ValueType::pred) {
        return format_bits(bits, type);
    }
    return format_bits(bits, type) + " (" + format_value(bits, type) + ")";
}

}  // namespace assay
