#include "frontend/replay_options.hpp"

#include "compat/d4r.hpp"
#include "support/fail.hpp"

namespace assay::frontend {

ReplayArguments::ReplayArguments() {
    request.options.conventions = &compat::d4r_conventions();
}

Options ReplayArguments::options() {
    replay::ReplayOptions& how = request.options;
    return {{"--fixture-dir", "DIR", "The same as DIR", &fixture_folder},
            {"--module", "FILE", "PTX, a cubin, a fatbin, or an AMD code object or bundle (default: the folder's own)",
             &how.module},
            {"--kernel", "NAME", "The module's kernel (default: the fixture's)", &how.kernel},
            {"--output-dir", "DIR", "Write each allocation there afterwards, as alloc-ID.bin", &how.output_folder},
            count_option("--iterations", "N", "Runs, or timed pairs, up to 10000 (default 32, and 2 for a capture)",
                         how.iterations, 1, 10000),
            {"--benchmark-module", "FILE", "Time this module against the first", &how.benchmark_module},
            count_option("--benchmark-batch", "N", "Launches in each sample, up to 256 (default 1)",
                         how.benchmark_batch, 1, 256),
            choice_option("--benchmark-timing", "Time a whole batch (default), or each launch", how.times_each_launch,
                          {"events", "dispatch"}, {false, true}),
            device_option(request.device),
            timeout_option(how.timeout),
            {"--hip-root", "DIR", "Accepted for d4r's scripts, and not used", [](const std::string&) {}},
            {"-q,--quiet", "", "Print no origin", &quiet}};
}

replay::ReplayRequest ReplayArguments::finished_request() const {
    if (request.folder.empty() == fixture_folder.empty()) {
        bad_input("name one folder, as DIR or with --fixture-dir");
    }
    return {request.folder + fixture_folder, request.device, request.options};
}

}  // namespace assay::frontend
