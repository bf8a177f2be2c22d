#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "assay/device.hpp"
#include "io/json_reader.hpp"
#include "runtime/hazard.hpp"
#include "support/files.hpp"

namespace assay::cli {

/// What the processes of an emulated program have logged.
class Tally {
public:
    explicit Tally(const std::string& log_path);

    /// Takes in what is new, and tells of each new failure.
    void catch_up();

    [[nodiscard]] uint64_t launches() const;

    /// 3 after a fault or hazard, else 4 after anything unsupported, else the program's own status.
    [[nodiscard]] int status(int of_program) const;

    /// The warnings and the closing line.
    void tell_outcome() const;

    [[nodiscard]] Json report() const;

private:
    struct Use {
        uint64_t count = 0;
        Seconds time{};
        Verification verification = Verification::exhaustive;
    };

    struct Failure {
        std::string test;  ///< The first in which it was seen.
        uint64_t count = 0;
    };

    void take(std::string_view line);
    void take_failure(bool is_fault, const std::string& message, std::string_view test);
    void take_hazard(const Hazard& hazard);
    [[nodiscard]] std::optional<Verification> weakest() const;

    InputFile log_;
    std::string unfinished_;
    std::string origin_;
    std::map<std::string, Use> kernels_;  // By symbol.
    std::map<std::string, Use*, std::less<>> by_key_;
    std::map<std::string, Use> stand_ins_;
    std::map<std::string, std::string> warnings_;  // With the first kernel that each is of.
    std::map<std::string, Failure> faults_;
    std::map<std::string, Failure> unsupported_;
    size_t hazards_ = 0;  // They are in the journal.
};

}  // namespace assay::cli
