// Holds model:ptx to all of a GPU's recording, and keeps the outcome as the evidence that its labels come from:
//     prove data/hopper.recording data/hopper.evidence
// It runs only the probes that lack current evidence and saves as it goes, so it can be stopped and started again.

#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "jobs/recording/check.hpp"
#include "proof.hpp"
#include "runtime/hazard.hpp"
#include "support/interrupt.hpp"

namespace {

using namespace assay;

/// Returns whether the model agrees with every probe.
bool prove(const Recording& recording, EvidenceFile& file) {
    std::vector<const ProbeRecord*> pending;
    for (const ProbeRecord& record : recording.probes) {
        const auto known = file.earlier.find(record.spec.name);
        if (known != file.earlier.end() && bears_out(known->second, claim_of(record))) {
            file.add(known->second);
        } else {
            pending.push_back(&record);
        }
    }
    std::atomic<bool> agrees = true;
    const auto prove_one = [&](size_t index, const std::shared_ptr<Device>& device) {
        const ProbeCheck result = check_probe(*pending[index], device, {}, patience_of_proofs);
        model::Evidence evidence = claim_of(*pending[index]);
        evidence.inputs = result.rows;
        evidence.outcome = name(result.is_exhaustive ? Verification::exhaustive : Verification::sampled);
        if (result.verdict != ProbeCheck::Verdict::same) {
            evidence.outcome = "different";
            agrees = false;
            std::printf("%s: %s\n", result.name.c_str(), result.message.c_str());
        }
        file.add(evidence);
    };
    const JobOptions job{.open_device = [] { return open_device("model:ptx"); }};
    file.while_doing([&] { for_each_probe(pending.size(), job.open_device(), job, prove_one); });
    return agrees;
}

}  // namespace

int main(int argc, char** argv) try {
    if (argc != 3) {
        bad_input("usage: prove RECORDING EVIDENCE");
    }
    catch_interrupts();
    ::setenv(unchecked_variable, "1", 1);  // The tests look for hazards in the samples.
    EvidenceFile file(argv[2]);
    return prove(read_hoppers_recording(argv[1]), file) ? 0 : 1;
} catch (const std::exception& error) {
    std::fprintf(stderr, "prove: %s\n", error.what());
    return 2;
}
