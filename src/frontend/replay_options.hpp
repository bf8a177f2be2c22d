#pragma once

#include <string>

#include "frontend/option.hpp"
#include "jobs/replay/replay_request.hpp"

namespace assay::frontend {

struct ReplayArguments {
    ReplayArguments();

    /// All but the folder as a positional argument.
    Options options();

    /// Throws an Error unless just one folder was named.
    [[nodiscard]] replay::ReplayRequest finished_request() const;

    replay::ReplayRequest request;
    std::string fixture_folder;
    bool quiet = false;
};

}  // namespace assay::frontend
