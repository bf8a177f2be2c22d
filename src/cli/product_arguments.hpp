#pragma once

#include "cli/command.hpp"
#include "report/product_report.hpp"

namespace assay::cli {

/// The options that say how matrices are multiplied.
struct ProductArguments {
    /// A path or a matrix's text, or values in memory.
    using Operand = std::variant<std::string, GivenMatrix>;

    std::string type = "f16";
    std::optional<std::string> type_b;
    std::string sum;
    std::string route;
    std::optional<std::string> explain;
    std::string timeout = "10";

    std::vector<Option> options();

    [[nodiscard]] ProductJob read_job(const Operand& a, const Operand& b, const std::optional<Operand>& c,
                                      std::vector<std::string>& warnings) const;

    /// Nothing without --explain.
    [[nodiscard]] std::optional<Explanation> explanation_of(const ProductJob& job) const;

    /// The receipt warns if the device's element is not the one explained.
    [[nodiscard]] ProductResult multiply_on(const std::shared_ptr<Device>& device, const ProductJob& job,
                                            const std::optional<Explanation>& explanation) const;
};

}  // namespace assay::cli
