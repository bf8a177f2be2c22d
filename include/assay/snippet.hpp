#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "assay/rows.hpp"

namespace assay {

namespace ptx {
struct ParsedSnippet;
}

/// A name may be followed by the type to read its bits as: "a:bf16x2".
struct SnippetOptions {
    /// Left out, the inputs are the registers read before they are written, in order of first read.
    std::optional<std::vector<std::string>> inputs;

    /// Left out, the outputs are the registers not read after their last write.
    std::optional<std::vector<std::string>> outputs;

    /// How messages call the text.
    std::string name = "snippet";
};

/// A few lines of PTX, as the manual writes them. Copies share the text.
class Snippet {
public:
    static constexpr size_t largest_bytes = size_t{1} << 20;

    /// Throws an Error that points into the text.
    explicit Snippet(std::string_view text, const SnippetOptions& options = {});

    [[nodiscard]] const std::string& text() const;
    [[nodiscard]] const std::vector<Column>& inputs() const;
    [[nodiscard]] const std::vector<Column>& outputs() const;

    /// For assay's own use.
    [[nodiscard]] const ptx::ParsedSnippet& parsed() const { return *parsed_; }

private:
    std::shared_ptr<const ptx::ParsedSnippet> parsed_;
};

}  // namespace assay
