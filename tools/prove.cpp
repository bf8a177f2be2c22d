// Holds the model to all of a GPU's recording, and keeps the outcome as the evidence that its labels come from:
//     prove data/hopper.recording data/hopper.evidence
// It runs only the probes that lack current evidence and saves as it goes, so it can be stopped and started again.

#include <cstdio>
#include <map>
#include <mutex>

#include "jobs/recording/check.hpp"
#include "proof.hpp"
#include "support/files.hpp"
#include "support/interrupt.hpp"
#include "support/text.hpp"

namespace {

using namespace assay;

class Proof {
public:
    Proof(const std::string& recording_path, std::string evidence_path)
        : recording_(read_recording(recording_path)), path_(std::move(evidence_path)) {
        if (!recording_.device.is_hardware || recording_.device.target != "sm_90a") {
            bad_input("{} was not recorded on a Hopper GPU, so it proves nothing", recording_path);
        }
        std::map<std::string, model::Evidence> earlier;
        const std::string text = InputFile(path_).read_rest(Recording::largest_bytes);
        for (const std::string_view line : split(text, '\n')) {
            if (!line.empty()) {
                const model::Evidence evidence = model::Evidence::parse(line);
                earlier.emplace(evidence.probe, evidence);
            }
        }
        for (const ProbeRecord& record : recording_.probes) {
            const auto known = earlier.find(record.spec.name);
            if (known != earlier.end() && bears_out(known->second, claim_of(record))) {
                evidence_.insert(*known);
            } else {
                pending_.push_back(&record);
            }
        }
    }

    /// Returns whether the model agrees with every probe.
    bool run() {
        const JobOptions job{.open_device = [] { return open_device("model"); }};
        try {
            for_each_probe(
                pending_.size(), job.open_device(), job,
                [this](size_t index, const std::shared_ptr<Device>& device) { prove(*pending_[index], device); });
        } catch (const Error&) {
            save();
            throw;
        }
        save();
        return failures_ == 0;
    }

private:
    void prove(const ProbeRecord& record, const std::shared_ptr<Device>& device) {
        constexpr Seconds patience{3600};  // At a low priority, one launch can take long.
        const ProbeCheck result = check_probe(record, device, {}, patience);
        model::Evidence evidence = claim_of(record);
        evidence.inputs = result.rows;
        evidence.outcome = name(result.is_exhaustive ? Verification::exhaustive : Verification::sampled);

        const std::lock_guard lock(mutex_);
        if (result.verdict != ProbeCheck::Verdict::same) {
            evidence.outcome = "different";
            ++failures_;
            std::printf("%s: %s\n", record.spec.name.c_str(), result.message.c_str());
        }
        evidence_[evidence.probe] = evidence;
        if (std::chrono::steady_clock::now() - last_saved_ > Seconds(30)) {
            save();
        }
    }

    void save() {
        std::string text;
        for (const auto& entry : evidence_) {
            text.append(entry.second.line()).append("\n");
        }
        write_file(path_, text);
        last_saved_ = std::chrono::steady_clock::now();
        std::printf("%zu of %zu probes done, %zu different\n", evidence_.size(), recording_.probes.size(), failures_);
        std::fflush(stdout);
    }

    Recording recording_;
    std::string path_;
    std::vector<const ProbeRecord*> pending_;
    std::mutex mutex_;
    std::map<std::string, model::Evidence> evidence_;
    size_t failures_ = 0;
    std::chrono::steady_clock::time_point last_saved_ = std::chrono::steady_clock::now();
};

}  // namespace

int main(int argc, char** argv) try {
    if (argc != 3) {
        bad_input("usage: prove RECORDING EVIDENCE");
    }
    catch_interrupts();
    return Proof(argv[1], argv[2]).run() ? 0 : 1;
} catch (const std::exception& error) {
    std::fprintf(stderr, "prove: %s\n", error.what());
    return 2;
}
