#pragma once

#include <string>
#include <string_view>

#include "lang/source.hpp"

namespace assay::ptx {

inline constexpr int deepest_nesting = 256;

struct Token {
    enum class Kind { word, number, string, punctuation, end };

    Kind kind = Kind::end;
    std::string_view text;  ///< A word keeps its dots: "add.rn.f32", ".reg", "%tid.x".
    Place place;

    [[nodiscard]] bool is_directive() const { return kind == Kind::word && text.front() == '.'; }
    [[nodiscard]] bool is_name() const { return kind == Kind::word && text.front() != '.'; }
};

/// The tokens of a source, one at a time, without comments.
class Lexer {
public:
    explicit Lexer(const Source& source);

    [[nodiscard]] const Token& peek() const { return next_; }
    Token take();

    /// Takes the next token if it is `text`.
    bool accept(std::string_view text);
    void expect(std::string_view text);
    Token expect_name(std::string_view what);

    /// Takes the tokens that remain on the line of the last one taken.
    void skip_line();

    /// Starts collecting tokens; `recorded` gives those taken since, as one line.
    void record() { recorded_.clear(); }
    [[nodiscard]] const std::string& recorded() const { return recorded_; }

    [[nodiscard]] const Source& source() const { return source_; }

    /// Fails at the next token: "expected WHAT, found ...".
    [[noreturn]] void fail_expected(std::string_view what) const;

private:
    void skip_blanks();
    void advance(size_t count);
    [[nodiscard]] size_t word_length() const;
    [[nodiscard]] size_t number_length() const;
    void scan();

    const Source& source_;
    std::string_view rest_;
    Place place_{1, 1};
    Token next_;
    Token last_;
    std::string recorded_;
    int depth_ = 0;
};

}  // namespace assay::ptx
