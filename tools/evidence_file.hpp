#pragma once

#include <chrono>
#include <cstdio>
#include <map>
#include <mutex>
#include <string>

#include "jobs/recording/recording.hpp"
#include "model/evidence/evidence.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"

namespace assay {

inline constexpr Seconds patience_of_proofs{3600};  // At a low priority, one launch can take long.

inline Recording read_hoppers_recording(const std::string& path) {
    Recording recording = read_recording(path);
    if (!recording.device.is_hardware || recording.device.target != "sm_90a") {
        bad_input("{} was not recorded on a Hopper GPU, so it proves nothing", path);
    }
    return recording;
}

/// As a line of evidence has it.
inline std::string hash_of_results(std::string_view records) {
    constexpr size_t digits = 8;
    return sha256_hex(records).substr(0, digits);
}

/// By their first field.
inline std::map<std::string, model::Evidence> parse_evidence(std::string_view text) {
    std::map<std::string, model::Evidence> lines;
    for (const std::string_view line : split(text, '\n')) {
        if (!line.empty()) {
            const model::Evidence evidence = model::Evidence::parse(line);
            lines.emplace(evidence.probe, evidence);
        }
    }
    return lines;
}

/// It starts empty, and saves itself now and then. Threads may share it.
class EvidenceFile {
public:
    explicit EvidenceFile(std::string path)
        : earlier(parse_evidence(InputFile(path).read_rest(Recording::largest_bytes))), path_(std::move(path)) {}

    const std::map<std::string, model::Evidence> earlier;

    void add(const model::Evidence& evidence) {
        const std::lock_guard lock(mutex_);
        lines_[evidence.probe] = evidence;
        if (std::chrono::steady_clock::now() - last_saved_ > Seconds(30)) {
            write();
        }
    }

    /// Saves after `work`, however that ends.
    template <typename Work>
    void while_doing(const Work& work) {
        last_saved_ = std::chrono::steady_clock::now();
        try {
            work();
        } catch (const Error&) {
            write();
            throw;
        }
        write();
    }

private:
    void write() {
        std::string text;
        for (const auto& entry : lines_) {
            text.append(entry.second.line()).append("\n");
        }
        write_file(path_, text);
        last_saved_ = std::chrono::steady_clock::now();
        std::printf("%zu lines of evidence\n", lines_.size());
        std::fflush(stdout);
    }

    std::string path_;
    std::mutex mutex_;
    std::map<std::string, model::Evidence> lines_;
    std::chrono::steady_clock::time_point last_saved_ = std::chrono::steady_clock::time_point::max();
};

}  // namespace assay
