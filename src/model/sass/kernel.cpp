#include "model/sass/kernel.hpp"

#include <algorithm>
#include <memory>
#include <string_view>
#include <vector>

#include "lang/sass/cubin_records.hpp"
#include "lang/sass/instruction.hpp"
#include "lang/sass/line_table.hpp"
#include "lang/sass/word_text.hpp"
#include "model/nvidia/hopper.hpp"
#include "model/sass/banks.hpp"
#include "model/sass/linker.hpp"
#include "support/demangle.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::model::sm90 {
namespace {

using sass::Attribute;

/// The section starts with the bytes that the chip reserves.
KernelSignature signature_with_shared(const sass::Cubin::Kernel& kernel) {
    KernelSignature signature = kernel.signature;
    const uint64_t size = kernel.shared == nullptr ? 0 : kernel.shared->size;
    signature.static_shared_bytes = std::min<uint64_t>(size - std::min(size, nvidia::first_shared_address), UINT32_MAX);
    return signature;
}

std::string short_name(std::string_view symbol) {
    return printable(std::string(without_signature(demangle(std::string(symbol)))));
}

std::optional<Dim3> group_stated(const sass::Cubin::Kernel& kernel, Attribute wanted) {
    std::optional<Dim3> group;
    sass::for_each_record(kernel.info, [&](Attribute attribute, std::string_view value) {
        group = attribute == wanted && value.size() == sizeof(Dim3) ? std::optional(load<Dim3>(value.data())) : group;
    });
    return group;
}

}  // namespace

SassKernel::SassKernel(const sass::Cubin& cubin, const sass::Cubin::Kernel& kernel, const CubinData& data)
    : RunnableKernel(signature_with_shared(kernel)),
      cubin_(cubin),

      data_(data),
      code_(link(cubin, kernel, data)),
      required_group_(group_stated(kernel, Attribute::reqntid)),
      largest_group_(group_stated(kernel, Attribute::max_threads)),
      executable_(lowered()) {
    if (group_stated(kernel, Attribute::cluster_size).value_or(Dim3{}).count() != 1) {
        unsupported("kernel {} needs clusters, which the model lacks; run it on a GPU",
                    in_quotes(demangle(signature().name)));
    }
}

Program SassKernel::lowered() const {
    try {
        return lower(code_);
    } catch (const Error& error) {
        throw placed(error);
    }
}

Error SassKernel::placed(const Error& error) const {
    if (error.kind() == ErrorKind::interrupted) {
        return error;
    }
    std::string place = fmt::format("kernel {}", short_name(signature().name));
    if (error.module_line() != 0) {
        const size_t index = error.module_line() - 1;
        const sass::Word word = code_.words.at(index);
        const KernelCode::Part& part = code_.part_with(index);
        const uint64_t offset = (index - part.first_word) * sass::Word::bytes;
        if (part.first_word != 0) {
            place += fmt::format(", in {}", short_name(cubin_.elf().symbols()[part.symbol].name));
        }
        if (const std::optional<sass::SourceLine> source = sass::find_source_line(cubin_.elf(), part.symbol, offset)) {
            place += fmt::format(", {}:{}", printable(source->file), source->line);
        }
        const std::optional<sass::Instruction> instruction = sass::decode(word);
        place += fmt::format(", at {:#x} ({})", offset,
                             instruction ? sass::format_instruction(*instruction, offset) : sass::format_word(word));
    }
    return {error.kind(), fmt::format("{}: {}", place, error.what()), 0, error.status()};
}

/// The pointer among the arguments that is nearest to the address.
std::string SassKernel::origin_of(uint64_t address, std::span<const std::byte> arguments) const {
    constexpr uint64_t lowest_pointer = uint64_t{1} << 32;
    uint64_t nearest = uint64_t{1} << 32;
    std::string origin;
    for (size_t number = 0; number < signature().parameters.size(); ++number) {
        const Parameter& parameter = signature().parameters[number];
        for (size_t at = round_up(parameter.offset, sizeof(uint64_t));
             at + sizeof(uint64_t) <= parameter.offset + parameter.bytes; at += sizeof(uint64_t)) {
            const auto pointer = load<uint64_t>(&arguments[at]);
            const uint64_t distance = std::min(address - pointer, pointer - address);
            if (pointer >= lowest_pointer && distance < nearest) {
                nearest = distance;
                const std::string field = parameter.bytes == sizeof(uint64_t)
                                              ? ""
                                              : fmt::format("the pointer at byte {} of ", at - parameter.offset);
                origin = fmt::format("which is {}argument {} {} {}", field, number, address < pointer ? '-' : '+',
                                     with_commas(distance));
            }
        }
    }
    return origin;
}

void SassKernel::prepare(const LaunchShape& shape) const {
    if (const uint64_t bytes = signature().static_shared_bytes + shape.shared_bytes;
        bytes > nvidia::most_shared_bytes) {
        bad_input("a group would have {} of shared memory, over the limit of {}", counted(bytes, "byte"),
                  with_commas(nvidia::most_shared_bytes));
    }
    if (required_group_.value_or(shape.group) != shape.group ||
        largest_group_.value_or(shape.group).count() < shape.group.count()) {
        bad_input("kernel {} does not allow groups of {} x {} x {} threads; see its launch bounds",
                  in_quotes(signature().name), shape.group.x, shape.group.y, shape.group.z);
    }
}

void SassKernel::launch(const KernelCall& call, const AddressSpace& memory, VariableUse use, Watcher* watcher) const {
    const std::shared_ptr<const Regions> regions = memory.snapshot();
    const uint64_t shared_bytes = signature().static_shared_bytes + call.shape.shared_bytes;
    const std::vector<std::byte> bank = launch_constants(call, code_.local_bytes);
    LaunchState state{.grid = call.shape.grid,
                      .group = call.shape.group,
                      .grouping = call.grouping,
                      .resident_groups = nvidia::resident_groups(call.shape.group.count(), shared_bytes),
                      .shared_bytes = shared_bytes,
                      .dynamic_shared_bytes = call.shape.shared_bytes,
                      .local_bytes = code_.local_bytes,
                      .arguments = bank,
                      .constants = data_.constant_variables(),
                      .memory = regions.get(),
                      .origin_of_address = [&](uint64_t address) { return origin_of(address, call.arguments); },
                      .watcher = watcher,
                      .timeout = call.timeout};
    std::vector<std::byte> own_variables;
    if (use == VariableUse::own_copy) {
        own_variables = data_.globals();
        state.own_variables = {data_.global_base(), own_variables};
    }
    try {
        executable_.run(state);
    } catch (const Error& error) {
        throw placed(error);
    }
}

}  // namespace assay::model::sm90
