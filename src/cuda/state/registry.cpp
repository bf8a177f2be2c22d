#include "cuda/state/registry.hpp"

#include <algorithm>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "cuda/state/function.hpp"
#include "cuda/state/handles.hpp"

namespace assay::libcuda {
namespace {

struct Symbol {
    Module* module = nullptr;
    const char* name = nullptr;
};

struct Registry {
    std::mutex mutex;
    std::unordered_multimap<const void*, Symbol> symbols;  // Several modules may have one template's stub.
    std::unordered_map<const Module*, std::vector<const void*>> stand_ins;
    std::multimap<const Module*, std::pair<void**, const char*>> managed;
};

Registry& registry() {
    static auto* const only = new Registry;
    return *only;
}

std::optional<Symbol> symbol_at(const void* stand_in) {
    const std::lock_guard lock(registry().mutex);
    const auto found = registry().symbols.find(stand_in);
    return found == registry().symbols.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace

void register_symbol(Module& module, const void* stand_in, const char* name) {
    const std::lock_guard lock(registry().mutex);
    registry().symbols.emplace(stand_in, Symbol{&module, name});
    registry().stand_ins[&module].push_back(stand_in);
}

void register_managed_variable(Module& module, void** pointer, const char* name) {
    const std::lock_guard lock(registry().mutex);
    registry().managed.emplace(&module, std::pair(pointer, name));
}

void point_to_managed_variables(Module& module) {
    std::unique_lock lock(registry().mutex);
    const auto [first, end] = registry().managed.equal_range(&module);
    const std::multimap variables(first, end);
    lock.unlock();
    for (const auto& entry : variables) {
        const auto [pointer, name] = entry.second;
        *pointer = reinterpret_cast<void*>(module.loaded()->variable(name).address);
        register_symbol(module, *pointer, name);
    }
}

void unregister(Module& module) {
    const std::lock_guard lock(registry().mutex);
    for (const void* stand_in : registry().stand_ins[&module]) {
        auto [entry, end] = registry().symbols.equal_range(stand_in);
        registry().symbols.erase(
            std::find_if(entry, end, [&](const auto& any) { return any.second.module == &module; }));
    }
    registry().stand_ins.erase(&module);
    registry().managed.erase(&module);
}

std::shared_ptr<Function> registered_function(const void* stand_in) {
    const std::optional<Symbol> symbol = symbol_at(stand_in);
    return symbol ? symbol->module->function(symbol->name) : nullptr;
}

DeviceSpan registered_variable(const void* stand_in) {
    context();
    const std::optional<Symbol> symbol = symbol_at(stand_in);
    if (!symbol || !symbol->module->loaded()->on_device()->find_variable(symbol->name)) {
        refuse(Code::invalid_symbol, "{} stands for no variable of the device", stand_in);
    }
    return symbol->module->loaded()->variable(symbol->name);
}

}  // namespace assay::libcuda
