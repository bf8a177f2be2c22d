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

    InputRequest inputs;
    DiffOptions options;

    /// Throws an Error for an option of one kind of side B beside another kind.
    void refuse_stray_options() const;

    /// Where side B is no snippet.
    [[nodiscard]] Snippet read_only_snippet() const;
};

}  // namespace assay
