#include "jobs/tensor/product_request.hpp"

#include "support/fail.hpp"

namespace assay {
namespace {

ProductJob read_job(const ProductRequest& request, std::vector<std::string>& warnings) {
    const ProductForm form(request.route, request.type, request.type_b.value_or(request.type), request.sum);
    const auto read = [&](const ProductRequest::Operand& operand, ValueType held_as, const char* name) {
        return std::visit([&](const auto& given) { return read_matrix(given, held_as, name, warnings); }, operand);
    };
    return {form, read(request.a, form.a_type.held_as, "A"), read(request.b, form.b_type.held_as, "B"),
            request.c ? read(*request.c, form.sum_type, "C") : Matrix{form.sum_type}};
}

}  // namespace

PreparedProduct::PreparedProduct(const ProductRequest& request)
    : job(read_job(request, warnings)), timeout(request.timeout) {
    job.validate();
    if (request.explained) {
        explanation = {*request.explained, explain(job, *request.explained)};
    }
}

ProductResult PreparedProduct::multiply_on(const std::shared_ptr<Device>& device) const {
    ProductResult result = multiply(device, job, timeout);
    if (explanation) {
        if (const uint64_t bits = result.d.at(explanation->element.row, explanation->element.column);
            bits != explanation->steps.back().result) {
            unsupported("{} gave {} for that element, so it does not sum as --explain would say; leave that out",
                        result.receipt.device.id, format_bits(bits, result.d.type));
        }
    }
    return result;
}

}  // namespace assay
