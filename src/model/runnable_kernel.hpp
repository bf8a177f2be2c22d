#pragma once

#include "model/address_space.hpp"
#include "runtime/backend.hpp"

namespace assay::model {

enum class VariableUse { shared, own_copy };

/// A kernel of any of the models.
class RunnableKernel : public LoadedKernel {
public:
    using LoadedKernel::LoadedKernel;

    /// Runs it to its end, on as many cores as it can use.
    virtual void launch(const KernelCall& call, const AddressSpace& memory, VariableUse use) const = 0;
};

}  // namespace assay::model
