#include "jobs/diff/host/expression.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <limits>

#include "jobs/diff/host/bounds.hpp"
#include "lang/source.hpp"
#include "number/columns.hpp"
#include "support/text.hpp"

namespace assay {
namespace {

class ExpressionParser {
public:
    ExpressionParser(std::string_view text, const std::vector<Column>& inputs, std::vector<Expression::Node>& nodes)
        : source_{"--exact", plain_punctuation(text)}, inputs_(inputs), nodes_(nodes) {}

    void parse() {
        constexpr size_t longest = 1000;
        if (text_.size() > longest) {
            fail(fmt::format("an expression may have {} characters; shorten it", longest));
        }
        sum();
        if (skip_spaces(); at_ != text_.size()) {
            fail("an operator is missing here");
        }
    }

private:
    [[noreturn]] void fail(const std::string& message) const { source_.fail({1, static_cast<int>(at_) + 1}, message); }

    void skip_spaces() { at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size()); }

    bool take(std::string_view mark) {
        skip_spaces();
        const bool is_there = text_.substr(at_).starts_with(mark);
        at_ += is_there ? mark.size() : 0;
        return is_there;
    }

    void require(std::string_view mark) {
        if (!take(mark)) {
            fail(in_quotes(mark) + " is missing here");
        }
    }

    size_t add(Expression::Node node) {
        nodes_.push_back(std::move(node));
        return nodes_.size() - 1;
    }

    size_t apply(std::string_view function, std::vector<size_t> arguments) {
        if (function == "fma") {
            return apply("add", {apply("mul", {arguments[0], arguments[1]}), arguments[2]});
        }
        return add({BasicFunction::find(function), std::move(arguments)});
    }

    size_t sum() {
        size_t left = product();
        for (bool adds = false; (adds = take("+")) || take("-");) {
            left = apply(adds ? "add" : "sub", {left, product()});
        }
        return left;
    }

    size_t product() {
        size_t left = factor();
        for (bool multiplies = false; (multiplies = take("*")) || take("/");) {
            left = apply(multiplies ? "mul" : "div", {left, factor()});
        }
        return left;
    }

    size_t factor() {
        if (take("-")) {
            return apply("neg", {factor()});
        }
        take("+");
        const size_t base = operand();
        return take("**") || take("^") ? apply("pow", {base, factor()}) : base;
    }

    size_t operand() {
        if (take("(")) {
            const size_t inner = sum();
            require(")");
            return inner;
        }
        const auto is_letter = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
        if (at_ == text_.size() || !(is_letter(text_[at_]) || text_[at_] == '.')) {
            fail("a number, an input or a function is missing here");
        }
        if (std::isalpha(static_cast<unsigned char>(text_[at_])) == 0 && text_[at_] != '_') {
            return number();
        }
        const size_t start = at_;
        at_ = std::find_if_not(text_.begin() + at_, text_.end(), is_letter) - text_.begin();
        const std::string_view name = text_.substr(start, at_ - start);
        return take("(") ? call(name, start) : variable(name, start);
    }

    size_t number() {
        MPFR_DECL_INIT(value, 2);
        const char* const start = &text_[at_];
        char* end = nullptr;
        mpfr_strtofr(value, start, &end, 0, MPFR_RNDN);
        at_ += end - start;
        if (end == start || text_.substr(at_).starts_with('f')) {
            fail(end == start ? "that is no number"
                              : "a number here is exact; leave out the f, or write the float in hex");
        }
        return add({.constant = std::string(start, end - start)});
    }

    size_t call(std::string_view name, size_t start) {
        const BasicFunction* const function = BasicFunction::find(name);
        std::vector<size_t> arguments = {sum()};
        while (take(",")) {
            arguments.push_back(sum());
        }
        require(")");
        if (function == nullptr || function->arity != arguments.size()) {
            at_ = start;
            fail(function == nullptr ? fmt::format("there is no function {}; choose one of {}", in_quotes(name),
                                                   BasicFunction::all_names())
                                     : fmt::format("{} takes {}", name, counted(function->arity, "argument")));
        }
        return apply(function->name(), std::move(arguments));
    }

    /// A letter stands for a place only if no input is called by one of the three.
    size_t variable(std::string_view name, size_t start) {
        constexpr std::string_view letters = "xyz";
        const auto is_a_letter = [&](std::string_view word) {
            return word.size() == 1 && letters.find(word) != letters.npos;
        };
        if (const std::optional<size_t> input = find_column(inputs_, name)) {
            return add({.input = input});
        }
        if (is_a_letter(name) && letters.find(name) < inputs_.size() &&
            std::ranges::none_of(inputs_, is_a_letter, &Column::name)) {
            return add({.input = letters.find(name)});
        }
        if (name == "pi" || name == "M_PI") {
            return add({.constant = "pi"});
        }
        if (name == "e") {
            return apply("exp", {add({.constant = "1"})});
        }
        at_ = start;
        fail(fmt::format("there is no function or input {}; the inputs are {}, and the functions {}", in_quotes(name),
                         column_names(inputs_), BasicFunction::all_names()));
    }

    Source source_;
    std::string_view text_ = source_.text;
    size_t at_ = 0;
    const std::vector<Column>& inputs_;
    std::vector<Expression::Node>& nodes_;
};

}  // namespace

Expression::Expression(std::string_view text, const std::vector<Column>& inputs, Rounding own_rounding)
    : rounding(own_rounding) {
    ExpressionParser(text, inputs, nodes).parse();
    for (const Node& node : nodes) {
        const Bounds bounds =
            bounds_of_constant(node.constant.empty() ? "0" : node.constant, std::numeric_limits<double>::digits);
        constant_bounds_.emplace_back(mpfr_get_d(bounds.low.get(), MPFR_RNDD),
                                      mpfr_get_d(bounds.high.get(), MPFR_RNDU));
    }
}

}  // namespace assay
