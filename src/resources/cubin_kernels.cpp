#include <algorithm>
#include <map>

#include "lang/sass/cubin.hpp"
#include "lang/sass/cubin_records.hpp"
#include "lang/sass/word.hpp"
#include "resources/modules.hpp"
#include "resources/target.hpp"
#include "support/fail.hpp"

namespace assay::resources {
namespace {

using sass::Attribute;
using sass::Word;

constexpr uint64_t store_local = 0x187;  // STL
constexpr uint64_t load_local = 0x183;   // LDL

bool is_architecture_specific(const ElfFile& elf) {
    bool is_specific = bit_field(elf.flags(), elf.abi_version() < sass::Cubin::newer_abi ? 11 : 3, 1) != 0;
    sass::for_each_record(elf.find_section(".nv.compat"), [&](Attribute attribute, std::string_view value) {
        is_specific |= attribute == Attribute::cuda_accelerator_target && value.starts_with('\1');
    });
    return is_specific;
}

/// The value's words of 32 bits, of which there must be `count`.
template <size_t count>
std::array<uint32_t, count> words_of(std::string_view value, const ElfFile::Section& section) {
    if (value.size() != count * sizeof(uint32_t)) {
        sass::throw_damaged_section(section.name);
    }
    return load<std::array<uint32_t, count>>(value.data());
}

struct Stack {
    uint32_t own_bytes = 0;
    std::optional<uint32_t> with_calls_bytes;  ///< The linker works it out.
};

/// By symbol.
std::map<size_t, Stack> read_stacks(const ElfFile& elf) {
    std::map<size_t, Stack> stacks;
    const ElfFile::Section* section = elf.find_section(".nv.info");
    sass::for_each_record(section, [&](Attribute attribute, std::string_view value) {
        if (attribute == Attribute::frame_size) {
            const auto [symbol, bytes] = words_of<2>(value, *section);
            stacks[symbol].own_bytes = bytes;
        } else if (attribute == Attribute::min_stack_size) {
            const auto [symbol, bytes] = words_of<2>(value, *section);
            stacks[symbol].with_calls_bytes = bytes;
        }
    });
    return stacks;
}

bool stores_locally(std::string_view code) {
    for (; code.size() >= Word::bytes; code.remove_prefix(Word::bytes)) {
        if (load<Word>(code.data()).get(sass::field::operation) == store_local) {
            return true;
        }
    }
    return false;
}

/// Reads one kernel's own records.
class RecordReader {
public:
    RecordReader(const sass::Cubin::Kernel& source, Kernel& kernel) : source_(source), kernel_(kernel) {
        sass::for_each_record(source.info,
                              [this](Attribute attribute, std::string_view value) { read(attribute, value); });
        if (!kernel.has_dynamic_stack && (marks_spills_ || kernel.stack_bytes == 0)) {
            kernel.spills = spills_;
            kernel.spill_store_bytes = store_bytes_;
            kernel.spill_load_bytes = load_bytes_;
        }
    }

private:
    void read(Attribute attribute, std::string_view value) {
        constexpr uint32_t first_version_to_mark_spills = 126;  // CUDA 12.6
        switch (attribute) {
            case Attribute::max_threads: kernel_.thread_bound = threads_in(value); break;
            case Attribute::reqntid: kernel_.required_threads = threads_in(value); break;
            case Attribute::num_barriers: kernel_.barriers = byte_in(value); break;
            case Attribute::vrc_cta_init_count: kernel_.virtual_resources = byte_in(value); break;
            case Attribute::annotations: count_spills(value); break;
            case Attribute::cuda_api_version:
                marks_spills_ |= words_of<1>(value, *source_.info)[0] >= first_version_to_mark_spills;
                break;
            default: break;
        }
    }

    [[nodiscard]] uint64_t byte_in(std::string_view value) const {
        if (value.size() != sizeof(uint16_t)) {
            sass::throw_damaged_section(source_.info->name);
        }
        return static_cast<uint8_t>(value.front());
    }

    [[nodiscard]] uint64_t threads_in(std::string_view value) const {
        const auto [x, y, z] = words_of<3>(value, *source_.info);
        const uint128 threads = uint128{x} * y * z;
        if (threads == 0 || threads > UINT32_MAX) {
            sass::throw_damaged_section(source_.info->name);
        }
        return static_cast<uint64_t>(threads);
    }

    /// An annotation is a kind and the offset of an instruction.
    void count_spills(std::string_view annotations) {
        constexpr uint32_t spill_or_refill = 1;
        constexpr size_t annotation_bytes = 8;
        constexpr sass::Field width_field{73, 3};
        constexpr uint64_t width_bytes[] = {1, 1, 2, 2, 4, 8, 16, 16};
        const std::string_view code = source_.code->bytes;
        for (marks_spills_ = true; !annotations.empty(); annotations.remove_prefix(annotation_bytes)) {
            const auto [kind, offset] = words_of<2>(annotations.substr(0, annotation_bytes), *source_.info);
            if (kind != spill_or_refill) {
                continue;
            }
            if (uint64_t{offset} + Word::bytes > code.size()) {
                sass::throw_damaged_section(source_.info->name);
            }
            const auto word = load<Word>(&code[offset]);
            const uint64_t operation = word.get(sass::field::operation);
            ++spills_;
            store_bytes_ += operation == store_local ? width_bytes[word.get(width_field)] : 0;
            load_bytes_ += operation == load_local ? width_bytes[word.get(width_field)] : 0;
        }
    }

    const sass::Cubin::Kernel& source_;
    Kernel& kernel_;
    bool marks_spills_ = false;
    uint64_t spills_ = 0;
    uint64_t store_bytes_ = 0;
    uint64_t load_bytes_ = 0;
};

uint64_t own_shared_bytes(const ElfFile::Section* section, bool includes_reserve) {
    if (section == nullptr || section->size == 0) {
        return 0;
    }
    const uint64_t included = includes_reserve ? nvidia_reserved_shared_bytes : 0;
    if (section->size < included || section->size > UINT32_MAX) {
        sass::throw_damaged_section(section->name);
    }
    return section->size - included;
}

}  // namespace

std::vector<Kernel> cubin_kernels(std::string_view bytes) {
    constexpr uint32_t unknown_stack = UINT32_MAX;
    const sass::Cubin cubin(bytes);
    const unsigned architecture = cubin.architecture();
    const std::string target = fmt::format("sm_{}{}", architecture, is_architecture_specific(cubin.elf()) ? "a" : "");
    std::map<size_t, Stack> stacks = read_stacks(cubin.elf());

    std::vector<Kernel> kernels;
    for (const sass::Cubin::Kernel& source : cubin.kernels()) {
        const Stack stack = stacks[source.symbol];
        if (cubin.elf().is_relocatable() && !stack.with_calls_bytes) {
            unsupported(
                "its device code is not linked yet, so its resources are not final; link it, as with nvcc -dlink");
        }
        Kernel& kernel = kernels.emplace_back(Kernel{.symbol = source.signature.name, .target = target});
        kernel.parameters = source.signature.parameters;
        kernel.parameter_bytes = source.signature.argument_bytes();
        kernel.static_shared_bytes =
            own_shared_bytes(source.shared, architecture >= 90 && !cubin.elf().is_relocatable());

        // Where there is no record for them, the code's section header has the registers and barriers.
        kernel.registers = source.register_count.empty() ? bit_field(source.code->info, 24, 8)
                                                         : load<uint32_t>(source.register_count.data());
        kernel.barriers = bit_field(source.code->flags, 20, 5);

        // For recursion, older compilers say that the stack is unknown, and newer ones that there is none.
        const bool is_unknown = stack.with_calls_bytes == unknown_stack;
        kernel.stack_bytes = is_unknown ? stack.own_bytes : stack.with_calls_bytes.value_or(stack.own_bytes);
        kernel.has_dynamic_stack =
            is_unknown || (kernel.stack_bytes == 0 && architecture >= 70 && stores_locally(source.code->bytes));
        const RecordReader records(source, kernel);
    }
    return kernels;
}

}  // namespace assay::resources
