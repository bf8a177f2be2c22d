// Holds the model of machine code to a GPU's recordings, and keeps the evidence that its labels come from:
//     prove_sass data/sass.evidence data/sass.recording data/control.recording data/hopper.recording
// First it runs every probe's sample, and notes the forms that ran. Then it runs the probes whole, those that cover
// every input first. That part saves as it goes, so it can be stopped and started again. With --from-the-end before
// the files, it goes backwards, for a second machine; join the two files with sort -u.

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <set>

#include "jobs/recording/check.hpp"
#include "lang/sass/cubin.hpp"
#include "model/sass/form_log.hpp"
#include "proof.hpp"
#include "runtime/hazard.hpp"
#include "support/interrupt.hpp"

namespace {

using namespace assay;

/// The suite of machine code names a probe so if it gives the form every input, if need be in a loop.
constexpr std::string_view on_every_input = " on every input";

bool is_compiled(const ProbeRecord& record) {
    return record.spec.language().traits.is_compiled;
}

class Proof {
public:
    Proof(std::vector<Recording> recordings, EvidenceFile& file) : recordings_(std::move(recordings)), file_(file) {
        for (const Recording& recording : recordings_) {
            for (const ProbeRecord& record : recording.probes) {
                records_.push_back(&record);
            }
        }
    }

    /// Returns whether the model agrees with every probe.
    bool run(bool goes_backwards) {
        prove_forms();
        if (!agrees_) {
            return false;
        }
        keep_what_still_holds();
        std::ranges::stable_sort(records_, {}, [](const ProbeRecord* record) { return urgency_of(*record); });
        if (goes_backwards) {
            std::ranges::reverse(records_);
        }
        file_.while_doing([&] { for_each_record(&Proof::prove_whole); });
        return agrees_;
    }

private:
    /// The special-function unit goes first, as only the chip can tell what it should give.
    static int urgency_of(const ProbeRecord& record) {
        const std::string& name = record.spec.name;
        if (record.spec.mode != SweepOptions::Mode::all && !name.ends_with(on_every_input)) {
            return 3;
        }
        if (name.starts_with("MUFU") || name.find(".approx") != std::string::npos || record.phases.empty()) {
            return 0;
        }
        return name.ends_with(on_every_input) ? 1 : 2;
    }

    void for_each_record(void (Proof::*work)(const ProbeRecord&, const std::shared_ptr<Device>&)) {
        const JobOptions job{.open_device = [] { return open_device("model"); }};
        for_each_probe(
            records_.size(), job.open_device(), job,
            [&](size_t index, const std::shared_ptr<Device>& device) { (this->*work)(*records_[index], device); });
    }

    std::optional<ProbeCheck> agreement(const ProbeRecord& record, const std::shared_ptr<Device>& device,
                                        const CheckOptions& options) {
        ProbeCheck result = check_probe(record, device, options, patience_of_proofs);
        if (result.verdict == ProbeCheck::Verdict::same) {
            return result;
        }
        agrees_ = false;
        std::printf("%s: %s\n", result.name.c_str(), result.message.c_str());
        return std::nullopt;
    }

    void check_sample(const ProbeRecord& record, const std::shared_ptr<Device>& device) {
        agreement(record, device, {.ranges = 0});
    }

    void prove_forms() {
        model::Evidence claim = claim_of_forms(recordings_);
        bool is_proven = false;
        for (const auto& [key, line] : file_.earlier) {
            if (is_of_a_form(line) && bears_out(line, claim)) {
                file_.add(line);
                is_proven = true;
            }
        }
        if (is_proven) {
            return;
        }
        const model::sm90::FormLog log;
        for_each_record(&Proof::check_sample);
        claim.outcome = name(Verification::sampled);
        for (const auto& [form, count] : log.counts()) {
            claim.probe = form;
            claim.inputs = count;
            file_.add(claim);
        }
    }

    /// Leaves the records that have no such evidence.
    void keep_what_still_holds() {
        std::map<std::string, const model::Evidence*> by_probe;
        for (const auto& [key, line] : file_.earlier) {
            by_probe[probe_of(line)] = &line;
        }
        std::erase_if(records_, [&](const ProbeRecord* record) {
            const auto known = by_probe.find(record->spec.name);
            if (known != by_probe.end() && bears_out(*known->second, claim_of_whole(*record))) {
                file_.add(*known->second);
                return true;
            }
            return !is_compiled(*record) && !record->spec.name.ends_with(on_every_input);
        });
    }

    void prove_whole(const ProbeRecord& record, const std::shared_ptr<Device>& device) {
        const std::optional<ProbeCheck> result = agreement(record, device, {});
        model::Evidence evidence = claim_of_whole(record);
        evidence.probe = record.spec.name;
        if (is_compiled(record)) {
            const Probe probe = record.spec.probe(device, patience_of_proofs);
            const sass::Cubin cubin(probe.machine_code());
            evidence.probe = model::sm90::key_of_code(cubin) + " " + record.spec.name;
        }
        evidence.outcome = "different";
        if (result) {
            const bool is_exhaustive = result->is_exhaustive || record.spec.name.ends_with(on_every_input);
            evidence.outcome = name(is_exhaustive ? Verification::exhaustive : Verification::sampled);
            evidence.inputs = result->rows;
        }
        file_.add(evidence);
    }

    std::vector<Recording> recordings_;
    EvidenceFile& file_;
    std::vector<const ProbeRecord*> records_;
    std::atomic<bool> agrees_ = true;
};

}  // namespace

int main(int argc, char** argv) try {
    const bool goes_backwards = argc > 1 && std::string_view(argv[1]) == "--from-the-end";
    const std::vector<std::string> paths(argv + (goes_backwards ? 2 : 1), argv + argc);
    if (paths.size() < 2) {
        bad_input("usage: prove_sass [--from-the-end] EVIDENCE RECORDING...");
    }
    catch_interrupts();
    ::setenv(unchecked_variable, "1", 1);  // The tests look for hazards in the samples.
    EvidenceFile file(paths.front());
    std::vector<Recording> recordings(paths.size() - 1);
    std::transform(paths.begin() + 1, paths.end(), recordings.begin(), read_hoppers_recording);
    return Proof(std::move(recordings), file).run(goes_backwards) ? 0 : 1;
} catch (const std::exception& error) {
    std::fprintf(stderr, "prove_sass: %s\n", error.what());
    return 2;
}
