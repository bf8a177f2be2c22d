#include "cuda/state/work.hpp"

#include <algorithm>
#include <cstring>
#include <optional>

namespace assay::libcuda {
namespace {

/// CUlaunchAttributeID
enum class AttributeId { cooperative = 2, cluster = 4, device_updates = 13, last = 16 };

void take_packed(void** extra, std::vector<std::byte>& packed) {
    constexpr uintptr_t buffer_key = 1;
    constexpr uintptr_t size_key = 2;
    const void* buffer = nullptr;
    size_t bytes = 0;
    for (; extra[0] != nullptr; extra += 2) {
        const auto key = reinterpret_cast<uintptr_t>(extra[0]);
        if (key != buffer_key && key != size_key) {
            bad_input("{} is no key of a launch's `extra`", key);
        }
        buffer = key == buffer_key ? extra[1] : buffer;
        bytes = key == size_key ? given(static_cast<const size_t*>(extra[1])) : bytes;
    }
    std::ranges::copy(given(static_cast<const std::byte*>(buffer), std::min(bytes, packed.size())), packed.begin());
}

}  // namespace

NodeType type_of(const Work& work) {
    using enum NodeType;
    constexpr std::array<NodeType, std::variant_size_v<Work>> types = {kernel, copy,   fill,       host, child, empty,
                                                                       wait,   record, allocation, free, kernel};
    return types[work.index()];
}

std::vector<Command> commands_of(const Work& work) {
    if (const auto* kernel = std::get_if<KernelWork>(&work)) {
        return {kernel->call};
    }
    if (const auto* copy = std::get_if<Copy>(&work)) {
        return commands_of(*copy);
    }
    if (const auto* fill = std::get_if<Fill>(&work)) {
        return commands_of(*fill);
    }
    if (const auto* host = std::get_if<HostWork>(&work)) {
        return {HostCall([function = &given(host->function), data = host->data] { function(data); })};
    }
    const auto* own = std::get_if<OwnWork>(&work);
    return own == nullptr ? std::vector<Command>() : std::vector<Command>{own->call};
}

KernelWork kernel_work(const void* function, const LaunchShape& shape, void** arguments, void** extra) {
    KernelWork work{function_at(function), function};
    const KernelSignature& signature = work.function->signature();
    std::vector<std::byte> packed(signature.argument_bytes());
    if (extra != nullptr && arguments != nullptr) {
        bad_input("a launch takes its arguments one by one or packed, and not both ways");
    }
    if (extra != nullptr) {
        take_packed(extra, packed);
    } else {
        for (const Parameter& parameter : signature.parameters) {
            std::memcpy(&packed[parameter.offset], &given(static_cast<const char*>(given(arguments))), parameter.bytes);
            ++arguments;
        }
    }
    work.call = work.function->call(shape, std::move(packed));
    return work;
}

void set_attribute(LaunchShape& shape, int id, const AttributeValue& value) {
    const auto attribute = static_cast<AttributeId>(id);
    if (attribute == AttributeId::cooperative) {
        shape.grouping.is_cooperative = value.words[0] != 0;
    } else if (attribute == AttributeId::cluster) {
        const Dim3 cluster{value.words[0], value.words[1], value.words[2]};
        shape.grouping.cluster = cluster.count() == 0 ? std::nullopt : std::optional(cluster);
    } else if (attribute == AttributeId::device_updates && value.words[0] != 0) {
        unsupported("assay lacks graphs that kernels can change");
    } else if (id < 0 || attribute > AttributeId::last) {
        bad_input("a launch has no attribute {}", id);
    }
}

}  // namespace assay::libcuda
