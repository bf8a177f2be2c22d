#include <algorithm>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "model/nvidia/hopper.hpp"
#include "model/nvidia/matrix_moves.hpp"
#include "model/nvidia/products.hpp"
#include "model/sass/families/addresses.hpp"
#include "model/sass/families/families.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::model::sm90 {
namespace {

struct ProductShape {
    unsigned rows;
    unsigned columns;
    unsigned depth;
};

/// From a modifier such as 16x8x4, or 16816 for the same with no crosses.
ProductShape shape_of(const Builder& builder) {
    const std::string_view text = builder.instruction.modifiers.at(builder.has("SP") ? 1 : 0);
    const auto number = [](std::string_view digits) { return static_cast<unsigned>(whole_number(digits).value()); };
    if (const std::vector<std::string_view> sides = split(text, 'x'); sides.size() == 3) {
        return {number(sides[0]), number(sides[1]), number(sides[2])};
    }
    const bool is_tall = text.starts_with("16");
    return {is_tall ? 16U : 8U, 8, number(text.substr(is_tall ? 3 : 2))};
}

/// `rows` are those of one warp.
ProductMode product_mode_of(const Builder& builder, unsigned rows) {
    static const std::map<std::string_view, ElementType> known = {
        {"BF16", {ValueType::bf16, 16}}, {"TF32", {ValueType::tf32, 32}}, {"E4M3", {ValueType::e4m3, 8}},
        {"E5M2", {ValueType::e5m2, 8}},  {"U8", {ValueType::u8, 8}},      {"S8", {ValueType::s8, 8}},
        {"POPC", {ValueType::u8, 1}}};
    const bool is_f64 = builder.instruction.operation == "DMMA";
    std::vector<ElementType> factors;
    for (const std::string_view name : builder.instruction.modifiers) {
        if (known.contains(name)) {
            factors.push_back(known.at(name));
        }
    }
    const ElementType usual = is_f64 ? ElementType{ValueType::f64, 64} : ElementType{};
    const auto sums = builder.choose<ElementType>({{"F16", {}}, {"F32", {ValueType::f32, 32}}},
                                                  is_f64 ? usual : ElementType{ValueType::s32, 32});
    const ProductShape shape = shape_of(builder);
    return {.a = factors.empty() ? usual : factors.front(),
            .b = factors.empty() ? usual : factors.back(),
            .c = sums,
            .d = sums,
            .rows = rows,
            .columns = shape.columns,
            .stored_depth = shape.depth / (builder.has("SP") ? 2 : 1),
            .rounding = builder.float_mode().rounding,
            .saturates = builder.has("SAT")};
}

unsigned registers_for(unsigned elements, ElementType type) {
    return elements * type.bits / (32 * warp_size);
}

std::vector<Slot> read_matrix(Builder& builder, size_t number, unsigned elements, ElementType type) {
    const std::vector<WordTerm> words = builder.raw_run(builder.operand(number), registers_for(elements, type));
    if (type.bits != 64) {
        return slots_of(words);
    }
    std::vector<Slot> pairs;
    for (size_t low = 0; low < words.size(); low += 2) {
        pairs.push_back(op::join(words[low], words[low + 1]).slot());
    }
    return pairs;
}

/// Calls `multiply` with the temporaries for D, and then writes them.
template <typename Multiply>
void write_product(Builder& builder, const ProductMode& mode, const Multiply& multiply) {
    const unsigned count = registers_for(mode.rows * mode.columns, mode.d);
    if (mode.d.bits != 64) {
        const std::vector<WordTerm> words = temporaries(builder, count);
        multiply(slots_of(words));
        return builder.write_run(0, words);
    }
    std::vector<Slot> pairs(count / 2);
    std::ranges::generate(pairs, [&] { return builder.temporary<uint64_t>().slot(); });
    multiply(pairs);
    std::vector<WordTerm> words;
    for (const Slot pair : pairs) {
        const WideTerm value{{pair.index}, &builder};
        words.insert(words.end(), {op::resize<uint32_t>(value), op::high_word(value)});
    }
    builder.write_run(0, words);
}

std::optional<nvidia::SparseMetadata> metadata_of(Builder& builder, const ProductMode& mode, size_t number) {
    if (!builder.has("SP")) {
        return std::nullopt;
    }
    const Operand& next = builder.operand(number + 1);
    const auto selector = static_cast<unsigned>(next.kind == Operand::Kind::immediate ? next.value : 0);
    if (const unsigned selectors = nvidia::SparseMetadata::selectors(mode.a.bits, mode.stored_depth);
        selector >= selectors) {
        fail(Status::illegal_instruction, "its sparsity selector must be below {}", selectors);
    }
    return nvidia::SparseMetadata(builder.raw(number), mode.a.bits, mode.stored_depth, selector);
}

void define_warp_product(Builder& builder) {
    const ProductShape shape = shape_of(builder);
    const ProductMode mode = product_mode_of(builder, shape.rows);
    builder.meet(Step::Flow::meet_warps);
    nvidia::ProductRegisters registers{read_matrix(builder, 1, shape.rows * mode.stored_depth, mode.a),
                                       read_matrix(builder, 2, shape.depth * shape.columns, mode.b),
                                       read_matrix(builder, 3, shape.rows * shape.columns, mode.c)};
    const nvidia::Layouts layouts{nvidia::a_layout(shape.rows, mode.stored_depth, mode.a.bits),
                                  nvidia::b_layout(shape.depth, mode.a.bits), nvidia::sum_layout(shape.columns)};
    write_product(builder, mode, [&](const std::vector<Slot>& results) {
        registers.d = results;
        nvidia::multiply_in_warp(builder, mode, layouts, registers, metadata_of(builder, mode, 4));
    });
}

/// Four uniform registers hold the descriptors: A's, which is unused if A is in registers, and then B's.
void define_warpgroup_product(Builder& builder) {
    const ProductMode mode = product_mode_of(builder, nvidia::rows_per_warp);
    builder.step().warps = nvidia::warps_per_warpgroup;
    builder.meet(Step::Flow::meet_warps);
    const bool has_a_in_registers = builder.operand(1).kind == Operand::Kind::reg;
    const size_t descriptors_number = has_a_in_registers ? 2 : 1;
    const Operand& descriptors = builder.operand(descriptors_number);
    const std::vector<WordTerm> words = builder.raw_run(descriptors, 4);
    const nvidia::WarpgroupOperands operands{
        .a_descriptor = has_a_in_registers ? std::nullopt : std::optional<Wide>(op::join(words[0], words[1])),
        .b_descriptor = op::join(words[2], words[3]),
        .uses_c = builder.read(descriptors_number + 2),
        .negates = (builder.operand(1).is_negated || descriptors.has("negA")) != descriptors.has("negB"),
        .transposes_a = descriptors.has("tnspA"),
        .transposes_b = descriptors.has("tnspB"),
        .metadata = metadata_of(builder, mode, descriptors_number + 3)};
    nvidia::ProductRegisters registers{
        .a = has_a_in_registers ? read_matrix(builder, 1, mode.rows * mode.stored_depth, mode.a) : std::vector<Slot>(),
        .c = read_matrix(builder, descriptors_number + 1, mode.rows * mode.columns, mode.c)};
    write_product(builder, mode, [&](const std::vector<Slot>& results) {
        registers.d = results;
        nvidia::multiply_in_warpgroup(builder, mode, registers, operands);
    });
}

void define_matrix_access(Builder& builder) {
    const bool loads = builder.instruction.operation == "LDSM";
    const unsigned count = builder.choose<unsigned>({{"2", 2}, {"4", 4}}, 1);
    builder.meet(Step::Flow::meet_warps);
    const LaneAddresses address = lane_addresses_in(builder, Space::shared, builder.operand(loads ? 1 : 0));
    const std::vector<WordTerm> words =
        loads ? temporaries(builder, count) : builder.raw_run(builder.operand(1), count);
    nvidia::move_small_matrices(builder, Space::shared, loads ? Access::read : Access::write, builder.has("MT88"),
                                address, slots_of(words));
    if (loads) {
        builder.write_run(0, words);
    }
}

void define_transposition(Builder& builder) {
    builder.meet(Step::Flow::meet_warps);
    builder.write(0, nvidia::transpose_small_matrix(builder, builder.raw(1)));
}

}  // namespace

Definitions matrix_instructions() {
    static constexpr Definition all[] = {
        {"HMMA", define_warp_product},       {"IMMA", define_warp_product},       {"BMMA", define_warp_product},
        {"DMMA", define_warp_product},       {"HGMMA", define_warpgroup_product}, {"QGMMA", define_warpgroup_product},
        {"IGMMA", define_warpgroup_product}, {"BGMMA", define_warpgroup_product}, {"LDSM", define_matrix_access},
        {"STSM", define_matrix_access},      {"MOVM", define_transposition}};
    return all;
}

}  // namespace assay::model::sm90
