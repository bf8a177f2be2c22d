#pragma once

// The options of the jobs that run snippets.

#include "frontend/option.hpp"
#include "jobs/diff/diff_request.hpp"
#include "jobs/timing/time_request.hpp"

namespace assay::frontend {

/// All but the snippet itself. `quiet` is for --quiet.
Options snippet_options(SnippetRequest& request, bool& quiet);

/// All but the assignments.
Options input_options(InputRequest& request);

/// All but the snippets and the assignments. `is_shard` says whether --shard was given.
Options diff_options(DiffRequest& request, bool& is_shard, bool& quiet);

/// All but the snippets and the values.
Options time_options(TimeRequest& request, bool& quiet);

/// --nan, --zero and --ulp.
Options tolerance_options(Tolerance& tolerance);

Option platform_option(const PlatformOption& option, PlatformSettings& settings);

/// Prints it to standard error.
void show_listing(const CodeListing& listing);

}  // namespace assay::frontend
