#pragma once

#include "model/rdna/dpp.hpp"
#include "model/rdna/operation.hpp"

namespace assay::model::rdna {

/// Where a result goes.
struct Destination {
    enum class Rest : uint8_t { preserved, zeros, signs };

    Operand operand;
    unsigned first_bit = 0;
    unsigned bits = 32;
    Rest rest = Rest::preserved;  ///< The register's other bits.
};

/// One operation with its operands and modifiers. An instruction may have several, which all read before any writes.
struct VectorPlan {
    struct Results {
        std::variant<uint32_t*, uint64_t*> values;
        std::variant<uint32_t*, uint64_t*> carries;
        const uint64_t* enabled = nullptr;  ///< A mask for each wave, or null for all lanes.
    };

    const Operation* operation = nullptr;
    std::vector<Source> sources;
    Destination destination;
    std::optional<unsigned> carry;
    std::optional<Dpp> dpp;
    bool clamps = false;
    int scale_exponent = 0;  ///< From mul:2, mul:4 or div:2.
    unsigned generation = 0;
    bool may_write_in_place = false;  ///< `evaluate` may then write the destination.

    [[nodiscard]] Results evaluate(Run& run) const;
    void commit(const Run& run, const Results& results) const;
};

}  // namespace assay::model::rdna
