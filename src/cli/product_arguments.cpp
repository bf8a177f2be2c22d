#include "cli/product_arguments.hpp"

#include "cli/device_arguments.hpp"
#include "io/settings.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::cli {

std::vector<Option> ProductArguments::options() {
    return {{"--type", "TYPE", "Of A and B: f16 (default), bf16, tf32, e4m3, e5m2, f64, s8, u8, s4, u4 or b1", &type},
            {"--type-b", "TYPE", "Of B, if it differs", &type_b},
            {"--sum",
             "",
             "The type of C and D (default: the widest that goes with --type)",
             &sum,
             {"f32", "f16", "s32", "f64"}},
            {"--via,--route", "", "The instruction (default mma.sync)", &route, {"mma.sync", "mma", "wmma", "wgmma"}},
            {"--explain", "I,J", "Show how the model sums that element, counting from 0", &explain},
            timeout_option(timeout)};
}

ProductJob ProductArguments::read_job(const Operand& a, const Operand& b, const std::optional<Operand>& c,
                                      std::vector<std::string>& warnings) const {
    const ProductForm form(route == "wgmma" ? Route::wgmma : (route == "wmma" ? Route::wmma : Route::mma),
                           FactorType::named(type), FactorType::named(type_b.value_or(type)), find_type(sum));
    const auto read = [&](const Operand& operand, ValueType held_as, const char* name) {
        return std::visit([&](const auto& given) { return read_matrix(given, held_as, name, warnings); }, operand);
    };
    ProductJob job{form, read(a, form.a_type.held_as, "A"), read(b, form.b_type.held_as, "B"),
                   c ? read(*c, form.sum_type, "C") : Matrix{form.sum_type}};
    job.validate();
    return job;
}

std::optional<Explanation> ProductArguments::explanation_of(const ProductJob& job) const {
    if (!explain) {
        return std::nullopt;
    }
    const std::vector<std::string> parts = comma_list(*explain);
    if (parts.size() != 2) {
        bad_input("--explain takes a row and a column, such as 0,0, not {}", in_quotes(*explain));
    }
    const ProductForm::Place element{parse_count("--explain", parts[0], 0, UINT32_MAX),
                                     parse_count("--explain", parts[1], 0, UINT32_MAX)};
    return Explanation{element, assay::explain(job, element)};
}

ProductResult ProductArguments::multiply_on(const std::shared_ptr<Device>& device, const ProductJob& job,
                                            const std::optional<Explanation>& explanation) const {
    ProductResult result = multiply(device, job, parse_timeout(timeout));
    if (explanation) {
        if (const uint64_t bits = result.d.at(explanation->element.row, explanation->element.column);
            bits != explanation->steps.back().result) {
            unsupported("{} gave {} for that element, so it does not sum as --explain would say; leave that out",
                        result.receipt.device.id, format_bits(bits, result.d.type));
        }
    }
    return result;
}

}  // namespace assay::cli
