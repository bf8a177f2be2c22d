#pragma once

#include <string>
#include <string_view>
#include "assay/device.hpp"

namespace assay::cuda {

/// The cubin that the program `ptxas` makes. An Error has its first complaint, with the line.
std::string run_ptxas(const std::string& ptxas, const std::string& ptx, const std::string& target);

/// Of the log of ptxas or the driver's compiler. The Error has the module's line.
[[noreturn]] void throw_first_complaint(std::string_view log);

/// NVIDIA's compiler, for a model. What it makes is cached.
class Ptxas {
public:
    /// ASSAY_PTXAS, else the one on PATH or in the toolkit. Throws an Error if there is none.
    Ptxas();

    /// Such as "ptxas 13.0.88".
    [[nodiscard]] const std::string& name() const { return name_; }

    /// A cubin for sm_90a.
    [[nodiscard]] std::string compile(const Module& module) const;

private:
    std::string path_;
    std::string identity_;  // It changes with the program's file.
    std::string name_;
};

}  // namespace assay::cuda
