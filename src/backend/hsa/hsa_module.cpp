#include "backend/hsa/hsa_module.hpp"
#include "lang/elf_file.hpp"

#include <map>

namespace assay::hsa {
namespace {

class HsaModule final : public LoadedModule {
public:
    HsaModule(const Agent& agent, const Module& module) : agent_(agent), compilation_{module.code()} {}
    HsaModule(const HsaModule&) = delete;
    HsaModule& operator=(const HsaModule&) = delete;

    ~HsaModule() override {
        if (executable_ != 0) {
            api_.hsa_executable_destroy(executable_);
        }
        if (reader_ != 0) {
            api_.hsa_code_object_reader_destroy(reader_);
        }
    }

    void load(const amdgpu::CodeObject& object) {
        const std::string& code = compilation_.machine_code;
        api_.check(api_.hsa_code_object_reader_create_from_memory(code.data(), code.size(), &reader_),
                   "read the code object");
        api_.check(
            api_.hsa_executable_create_alt(profile_full, default_float_rounding_mode_default, nullptr, &executable_),
            "start an executable");
        api_.check(api_.hsa_executable_load_agent_code_object(executable_, agent_.handle, reader_, nullptr, nullptr),
                   "load the code object");
        api_.check(api_.hsa_executable_freeze(executable_, nullptr), "finish loading the code object");
        for (const amdgpu::CodeKernel& kernel : object.kernels()) {
            if (const uint64_t address = symbol_info(kernel.symbol, executable_symbol_info_kernel_object);
                address != 0) {
                kernels_.try_emplace(kernel.signature.name, kernel, address);
            }
        }
    }

    [[nodiscard]] const Compilation& compilation() const override { return compilation_; }

    [[nodiscard]] const LoadedKernel* find_kernel(const std::string& name) const override {
        const auto found = kernels_.find(name);
        return found == kernels_.end() ? nullptr : &found->second;
    }

    [[nodiscard]] std::optional<DeviceSpan> find_variable(const std::string& name) const override {
        const DeviceSpan span{symbol_info(name, executable_symbol_info_variable_address),
                              symbol_info(name, executable_symbol_info_variable_size)};
        return span.address == 0 ? std::nullopt : std::optional(span);
    }

    [[nodiscard]] bool remembers_launches() const override {
        const ElfFile elf(compilation_.machine_code);
        return elf.find_section(".data") != nullptr || elf.find_section(".bss") != nullptr;
    }

private:
    /// 0 if there is no such symbol.
    [[nodiscard]] uint64_t symbol_info(const std::string& name, int attribute) const {
        Handle symbol = 0;
        uint64_t value = 0;
        if (api_.hsa_executable_get_symbol_by_name(executable_, name.c_str(), &agent_.handle, &symbol) == 0) {
            api_.hsa_executable_symbol_get_info(symbol, attribute, &value);
        }
        return value;
    }

    const Agent& agent_;
    const Api& api_ = agent_.api;
    Compilation compilation_;
    Handle reader_ = 0;
    Handle executable_ = 0;
    std::map<std::string, HsaKernel> kernels_;
};

}  // namespace

std::shared_ptr<LoadedModule> load_module(const Agent& agent, std::string_view target, const Module& module) {
    amdgpu::require_code_object(module);
    const amdgpu::CodeObject object(module.code());
    object.require_runnable_on(target);
    auto loaded = std::make_shared<HsaModule>(agent, module);
    loaded->load(object);
    return loaded;
}

}  // namespace assay::hsa
