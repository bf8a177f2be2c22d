#include "jobs/diff/diff_request.hpp"

#include "support/fail.hpp"

namespace assay {

void DiffRequest::refuse_stray_options() const {
    if (!exact && rounding) {
        bad_input("--rounding goes with --exact FUNCTION");
    }
    if (!host && !(host_flags + prototype).empty()) {
        bad_input("--host-flags and --prototype go with --host FILE:FUNCTION");
    }
}

Snippet DiffRequest::read_only_snippet() const {
    if (b.code || b.device || b.opt_level || b.fast_math || b.isa || b.inputs || b.outputs ||
        (host && exact && !is_host_side_a) || a.vary) {
        bad_input("a function or --exact is all of side B; drop any second snippet, its options and --vary");
    }
    if (a.source.is_standard_input() && inputs.rows_file == "-") {
        bad_input("only one of the snippet and the rows can come from standard input; put the other in a file");
    }
    return a.read();
}

}  // namespace assay
