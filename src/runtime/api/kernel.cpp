#include "runtime/api/state.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay {

const std::string& Kernel::name() const {
    return kernel_->signature().name;
}

const std::vector<Parameter>& Kernel::parameters() const {
    return kernel_->signature().parameters;
}

size_t Kernel::argument_bytes() const {
    return kernel_->signature().argument_bytes();
}

size_t Kernel::static_shared_bytes() const {
    return kernel_->signature().static_shared_bytes;
}

Kernel Library::kernel(const std::string& name) const {
    return {runtime_, kernel_of(module_, name)};
}

DeviceMemory Library::variable(const std::string& name) const {
    const std::optional<DeviceSpan> place = module_->find_variable(name);
    if (!place) {
        fail(Status::not_found, "the module has no variable named {}", in_quotes(name));
    }
    return runtime_->adopt({*place}, [keep_loaded = module_] {});
}

const Compilation& Library::compilation() const {
    return module_->compilation();
}

}  // namespace assay
