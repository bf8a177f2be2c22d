#pragma once

#include <optional>
#include <string>

#include "assay/diff.hpp"
#include "jobs/common/input_request.hpp"
#include "jobs/common/snippet_request.hpp"
#include "number/float_format.hpp"

namespace assay {

struct DiffRequest {
    /// Side B as a snippet. What is left out is as for side A.
    struct OtherSnippet {
        std::optional<std::string> code;
        std::optional<Isa> isa;
        bool is_binary = false;
        NameList inputs;
        NameList outputs;
        std::optional<std::string> device;
        std::optional<int> opt_level;
        bool fast_math = false;  ///< Even if side A has none.
    };

    SnippetRequest a;
    OtherSnippet b;

    // Side B as the user's function, FILE:FUNCTION.
    std::optional<std::string> host;
    std::string host_flags;
    std::string prototype;

    // Side B as the true value of a function, rounded.
    std::optional<std::string> exact;
    std::optional<Rounding> rounding;

    /// With both of those, the function is side A, and the snippet only says what its operands are.
    bool is_host_side_a = false;

    bool wants_cases = false;
    InputRequest inputs;
    DiffOptions options;

    /// Throws an Error for an option of one kind of side B beside another kind.
    void refuse_stray_options() const;

    /// Where side B is no snippet.
    [[nodiscard]] Snippet read_only_snippet() const;
};

}  // namespace assay
