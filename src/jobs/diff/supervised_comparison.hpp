#pragma once

#include <functional>

#include "jobs/diff/diff_document.hpp"
#include "jobs/diff/diff_request.hpp"

namespace assay {

using RunComparison = std::function<DiffDocument(const Progress&)>;

/// A diff against `host` or `exact`, in a child process, so that a function that crashes or hangs is an Error that
/// names its inputs. It forks, so the process must be one of assay's own.
///
/// Once the request is known to be sound, `use` is called in the child, and gives its exit code. Both processes return
/// that.
int compare_supervised(const DiffRequest& request, const std::function<int(const RunComparison&)>& use);

}  // namespace assay
