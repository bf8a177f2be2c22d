#pragma once

#include <string>
#include <vector>

#include "jobs/diff/host/exact_function.hpp"

namespace assay {

/// Such as `1 / (1 + exp(-x))`, over the reals.
class Expression {
public:
    /// It takes earlier nodes, and the last is the whole.
    struct Node {
        const BasicFunction* function = nullptr;
        std::vector<size_t> arguments;

        // Or else one of these.
        std::optional<size_t> input;
        std::string constant;  ///< A number's text, or "pi".
    };

    /// Throws an Error that points into the text.
    Expression(std::string_view text, const std::vector<Column>& inputs, Rounding rounding);

    /// Each is within `estimate_error` of the true value, or else is `no_estimate`.
    void estimate(BasicFunction::Arguments inputs, double* results, size_t count) const;
    static constexpr double estimate_error = 0x1p-38;

    std::vector<Node> nodes;
    Rounding rounding;

private:
    std::vector<std::pair<double, double>> constant_bounds_;  // By node.
};

}  // namespace assay
