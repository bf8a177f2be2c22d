#pragma once

// Barriers in shared memory. The manual leaves their 64 bits opaque, and the model's layout in memory is its own.

#include "model/core/step_builder.hpp"

namespace assay::model::nvidia {

/// What each lane does to its barrier, with one operand.
struct MbarrierOperation {
    enum class Kind : uint8_t {
        initialise,  ///< The operand is the count.
        invalidate,
        test_state,   ///< Whether the phase of the operand, which an arrival gave, is over.
        test_parity,  ///< The same for the phase whose parity the operand has.
        change,       ///< As below. It gives the state before.
    };

    Kind kind = Kind::change;
    bool arrives = false;  ///< Once if it has transactions, and else as often as the operand says.
    bool drops = false;    ///< Those arrivals are not expected in later phases.
    int transactions = 0;  ///< 1 to expect as many more as the operand says, -1 to complete them.
};

WideTerm add_mbarrier_operation(StepBuilder& builder, MbarrierOperation operation, Space space, Wide address,
                                Wide operand);

/// Of a state that an arrival gave.
WordTerm pending_count(WideTerm state);

}  // namespace assay::model::nvidia
