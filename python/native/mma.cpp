#include "arrays.hpp"
#include "cli/product_arguments.hpp"
#include "unlocked.hpp"
#include "warm_device.hpp"

namespace assay::python {
namespace {

struct Product {
    Words d;
    std::pair<size_t, size_t> shape;
    std::string instruction;
    std::optional<std::string> explanation;
    Receipt receipt;
};

/// From text, or a tuple of a flat array and its two sides.
cli::ProductArguments::Operand operand_of(nb::handle given, Loans& loans) {
    if (nb::isinstance<nb::str>(given)) {
        return nb::cast<std::string>(given);
    }
    return GivenMatrix{loans.values_of(given[0]), nb::cast<size_t>(given[1]), nb::cast<size_t>(given[2])};
}

Product mma(WarmDevice& device, const nb::list& matrices, const Flags& flags) {
    Loans loans;
    const auto a = operand_of(matrices[0], loans);
    const auto b = operand_of(matrices[1], loans);
    const auto c = matrices.size() > 2 ? std::optional(operand_of(matrices[2], loans)) : std::nullopt;
    const std::shared_ptr<OpenDevice> open = device.open();
    const Unlocked unlocked;
    cli::ProductArguments arguments;
    cli::parse_options(arguments.options(), flags);
    std::vector<std::string> warnings;
    const ProductJob job = arguments.read_job(a, b, c, warnings);
    const std::optional<Explanation> explanation = arguments.explanation_of(job);
    const ProductResult result = arguments.multiply_on(open->for_language(Isa::ptx), job, explanation);

    Product product{{{"d", result.d.type}, result.d.bytes()},
                    {result.d.rows, result.d.columns},
                    job.form.instruction(),
                    explanation ? std::optional(explanation_as_text(job.form, *explanation)) : std::nullopt,
                    result.receipt};
    product.receipt.warnings.insert(product.receipt.warnings.begin(), warnings.begin(), warnings.end());
    return product;
}

}  // namespace

void bind_mma(nb::module_& module) {
    nb::class_<Product>(module, "Product")
        .def_ro("d", &Product::d)
        .def_ro("shape", &Product::shape)
        .def_ro("instruction", &Product::instruction)
        .def_ro("explanation", &Product::explanation)
        .def_ro("receipt", &Product::receipt);
    module.def("mma", &mma);
}

}  // namespace assay::python
