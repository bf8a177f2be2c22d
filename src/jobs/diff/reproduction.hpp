#pragma once

#include <string>

#include "jobs/common/input_request.hpp"
#include "jobs/common/snippet_request.hpp"
#include "jobs/diff/diff_document.hpp"
#include "jobs/diff/diff_request.hpp"
#include "jobs/diff/pairing.hpp"

namespace assay {

/// The start of an `assay run` command that runs the request's probe again.
std::string run_command_for(const SnippetRequest& request, const Probe& probe);

/// A function of a file goes by its name.
std::string shown_text(const SnippetRequest& request, const Snippet& snippet);

/// If the request wants cases, and the document has no difference to make them of.
void add_corners(DiffDocument& document, const Probe& probe, const DiffRequest& request);

/// Completes the starts of two such commands with the rows that show the report's first example.
Reproduction reproduce(Reproduction starts, const DiffReport& report, const Pairing& pairing,
                       const InputRequest& inputs);

}  // namespace assay
