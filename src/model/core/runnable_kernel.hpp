#pragma once

#include "model/core/address_space.hpp"
#include "model/core/watcher.hpp"
#include "runtime/backend.hpp"

namespace assay::model {

namespace hazards {
struct Explanation;
}

enum class VariableUse { shared, own_copy };

/// A kernel of any of the models.
class RunnableKernel : public LoadedKernel {
public:
    using LoadedKernel::LoadedKernel;

    /// Runs it to its end, on as many cores as it can use. The watcher may be null.
    virtual void launch(const KernelCall& call, const AddressSpace& memory, VariableUse use,
                        Watcher* watcher) const = 0;

    /// What its steps mean for the order of threads.
    [[nodiscard]] virtual const hazards::Explanation& explanation() const = 0;
};

}  // namespace assay::model
