// cuBLASLt's product.

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <memory>
#include <optional>

#include "cuda/blas/product.hpp"
#include "cuda/calls/export.hpp"
#include "cuda/state/handles.hpp"
#include "support/bits.hpp"

namespace assay::libcuda {
namespace {

/// A descriptor of a product or a layout, or a preference. Every attribute has at most eight bytes.
struct Description {
    std::map<int, int64_t> values;

    [[nodiscard]] int64_t get(int attribute, int64_t otherwise = 0) const {
        const auto found = values.find(attribute);
        return found == values.end() ? otherwise : found->second;
    }
};

/// cublasLtMatrixLayoutAttribute_t
namespace of_layout {
enum : uint8_t { type, order, rows, columns, step, batches, batch_step, plane_step, is_listed };
}

/// cublasLtMatmulDescAttributes_t
namespace of_product {
enum : uint8_t {
    compute_type,
    factor_type,
    pointer_mode,
    a_operation,
    b_operation,
    c_operation,
    epilogue = 7,
    bias,
    bias_batch_step = 10,
    auxiliary,
    auxiliary_step,
    auxiliary_batch_step,
    multiprocessors = 15,
    a_scale = 17,
    b_scale,
    c_scale,
    d_scale,
    largest,
    sums_fast = 25,
    bias_type,
    a_scale_mode = 31,
    b_scale_mode,
};

constexpr std::array known = {
    compute_type,    factor_type, pointer_mode,    a_operation, b_operation,    c_operation,
    epilogue,        bias,        bias_batch_step, auxiliary,   auxiliary_step, auxiliary_batch_step,
    multiprocessors, a_scale,     b_scale,         c_scale,     d_scale,        largest,
    sums_fast,       bias_type,   a_scale_mode,    b_scale_mode};
}  // namespace of_product

const Description& description_at(const Description* handle) {
    return *Handles<Description>::find(handle, Code::invalid_value);
}

void describe(Description** handle, std::map<int, int64_t> values) {
    given(handle) = Handles<Description>::add(std::make_shared<Description>(Description{std::move(values)}));
}

void create_layout(Description** handle, int type, int64_t rows, int64_t columns, int64_t step) {
    describe(handle, {{of_layout::type, type},
                      {of_layout::rows, rows},
                      {of_layout::columns, columns},
                      {of_layout::step, step},
                      {of_layout::batches, 1}});
}

void create_product(Description** handle, int compute, int factor_type) {
    describe(handle,
             {{of_product::compute_type, compute}, {of_product::factor_type, factor_type}, {of_product::epilogue, 1}});
}

void destroy_description(const Description* handle) {
    Handles<Description>::remove(handle, Code::invalid_value);
}

void set_value(const Description* handle, int attribute, const char* place, size_t bytes) {
    if (bytes == 0 || bytes > sizeof(int64_t)) {
        bad_input("no attribute has {} bytes", bytes);
    }
    int64_t value = 0;
    std::memcpy(&value, &given(place), bytes);
    Handles<Description>::find(handle, Code::invalid_value)->values[attribute] = sign_extend(value, 8 * bytes);
}

void get_value(const Description* handle, int attribute, char* place, size_t bytes, size_t* written) {
    const int64_t value = description_at(handle).get(attribute);
    const size_t taken = std::min(bytes, sizeof value);
    std::memcpy(&given(place), &value, taken);
    offer(written, taken);
}

struct Operand {
    StatedMatrix matrix;
    int64_t rows = 0;
    int64_t columns = 0;
};

Operand operand_at(uint64_t address, const Description* handle, int64_t operation) {
    const Description& layout = description_at(handle);
    const int64_t is_by_rows = layout.get(of_layout::order);
    if (is_by_rows > 1 || layout.get(of_layout::plane_step) != 0) {
        unsupported("the stand-in for cuBLAS takes only matrices that lie plainly by rows or by columns");
    }
    const int64_t step = layout.get(of_layout::step);
    const int64_t rows = layout.get(of_layout::rows);
    const int64_t columns = layout.get(of_layout::columns);
    const StatedMatrix matrix{address,
                              static_cast<DataType>(layout.get(of_layout::type)),
                              is_by_rows != 0 ? step : 1,
                              is_by_rows != 0 ? 1 : step,
                              layout.get(of_layout::batch_step),
                              layout.get(of_layout::is_listed) != 0};
    return {matrix.after(static_cast<int>(operation)), operation == 0 ? rows : columns,
            operation == 0 ? columns : rows};
}

void add_scales(const Description& stated, Product& product) {
    constexpr int64_t one_for_each_line = 3;
    const auto scale = [&](int attribute, int64_t row_step, int64_t column_step) {
        const auto address = static_cast<uint64_t>(stated.get(attribute));
        return address == 0 ? std::nullopt : std::optional(StatedMatrix{address, DataType::f32, row_step, column_step});
    };
    const auto step = [&](int attribute) {
        if (const int64_t mode = stated.get(attribute); mode != 0 && mode != one_for_each_line) {
            unsupported("the stand-in for cuBLAS lacks scales for blocks");
        }
        return stated.get(attribute) == 0 ? 0 : 1;
    };
    product.a_scale = scale(of_product::a_scale, step(of_product::a_scale_mode), 0);
    product.b_scale = scale(of_product::b_scale, 0, step(of_product::b_scale_mode));
    product.c_scale = scale(of_product::c_scale, 0, 0);
    product.d_scale = scale(of_product::d_scale, 0, 0);
    product.largest = scale(of_product::largest, 0, 0);
}

void add_epilogue(const Description& stated, Product& product) {
    constexpr int64_t plain = 1;
    constexpr int64_t relu = 2;
    constexpr int64_t bias = 4;
    constexpr int64_t gelu = 32;
    constexpr int64_t auxiliary = 128;
    const int64_t epilogue = stated.get(of_product::epilogue);
    const int64_t activation = epilogue & ~(plain | bias);
    if (activation != 0 && activation != relu && (activation & ~auxiliary) != gelu) {
        unsupported("the stand-in for cuBLAS lacks epilogue {}; it has a bias, ReLU and GELU", epilogue);
    }
    if (activation != 0) {
        product.activation = activation == relu ? Product::Activation::relu : Product::Activation::gelu;
    }
    if ((epilogue & bias) != 0 && stated.get(of_product::bias) != 0) {
        const bool is_of_fp8 = product.summation.formats && bytes_of(product.a.type) == 1;
        const DataType usual = is_of_fp8 && bytes_of(product.d.type) != 2 ? DataType::bf16 : product.d.type;
        const int64_t type = stated.get(of_product::bias_type, -1);
        product.bias = {static_cast<uint64_t>(stated.get(of_product::bias)),
                        type < 0 ? usual : static_cast<DataType>(type), 1, 0, stated.get(of_product::bias_batch_step)};
    }
    if ((epilogue & auxiliary) != 0) {
        product.before_activation = {static_cast<uint64_t>(stated.get(of_product::auxiliary)), product.d.type, 1,
                                     stated.get(of_product::auxiliary_step),
                                     stated.get(of_product::auxiliary_batch_step)};
    }
}

void multiply_described(const void* /*handle*/, const Description* description, const void* alpha, uint64_t a_address,
                        const Description* a_layout, uint64_t b_address, const Description* b_layout, const void* beta,
                        uint64_t c_address, const Description* c_layout, uint64_t d_address,
                        const Description* d_layout, const void* /*algorithm*/, void* /*workspace*/,
                        size_t /*workspace_bytes*/, const Stream* stream) {
    const Description& stated = description_at(description);
    for (const auto& [attribute, value] : stated.values) {
        if ((value != 0 && std::ranges::count(of_product::known, attribute) == 0) ||
            (attribute == of_product::pointer_mode && value > 1)) {
            unsupported("the stand-in for cuBLAS lacks the value {} of attribute {} of a product", value, attribute);
        }
    }
    const Operand a = operand_at(a_address, a_layout, stated.get(of_product::a_operation));
    const Operand b = operand_at(b_address, b_layout, stated.get(of_product::b_operation));
    const Operand c =
        operand_at(c_address, c_layout == nullptr ? d_layout : c_layout, stated.get(of_product::c_operation));
    const Operand d = operand_at(d_address, d_layout, 0);
    if (a.rows != d.rows || b.columns != d.columns || a.columns != b.rows || c.rows != d.rows ||
        c.columns != d.columns) {
        bad_input("the sizes of the matrices do not fit");
    }
    const auto factor = [&](const void* at) {
        return Factor::at(at, static_cast<DataType>(stated.get(of_product::factor_type)),
                          stated.get(of_product::pointer_mode) != 0);
    };
    Product product{
        d.rows,
        d.columns,
        a.columns,
        description_at(d_layout).get(of_layout::batches),
        a.matrix,
        b.matrix,
        c.matrix,
        d.matrix,
        factor(alpha),
        factor(beta),
        summation_for(a.matrix.type, b.matrix.type, static_cast<ComputeType>(stated.get(of_product::compute_type)))};
    product.summation.promotes &= stated.get(of_product::sums_fast) == 0;
    add_scales(stated, product);
    add_epilogue(stated, product);
    submit_product(product, stream);
}

/// cublasLtMatmulHeuristicResult_t
struct Suggestion {
    std::array<uint64_t, 8> algorithm{};
    size_t workspace_bytes = 0;
    int status = 0;
    float waves = 1;
    std::array<int, 4> reserved{};
};

/// There is one algorithm, and it needs no workspace.
void suggest(const void* /*handle*/, const Description* product, const void* /*a*/, const void* /*b*/,
             const void* /*c*/, const void* /*d*/, const void* /*preference*/, int room, Suggestion* suggestions,
             int* count) {
    description_at(product);
    if (room <= 0) {
        bad_input("there is no room for an algorithm");
    }
    given(suggestions) = {};
    given(count) = 1;
}

}  // namespace

#define ASSAY_DESCRIPTION(kind, ...)                          \
    ASSAY_BLAS(cublasLt##kind##Create, __VA_ARGS__);          \
    ASSAY_BLAS(cublasLt##kind##Destroy, destroy_description); \
    ASSAY_BLAS(cublasLt##kind##SetAttribute, set_value);      \
    ASSAY_BLAS(cublasLt##kind##GetAttribute, get_value)

ASSAY_DESCRIPTION(MatrixLayout, create_layout);
ASSAY_DESCRIPTION(MatmulDesc, create_product);
ASSAY_DESCRIPTION(MatmulPreference, [](Description** handle) { describe(handle, {}); });
ASSAY_BLAS(cublasLtMatmulAlgoGetHeuristic, suggest);
ASSAY_BLAS(cublasLtMatmul, multiply_described);

}  // namespace assay::libcuda
