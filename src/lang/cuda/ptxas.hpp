#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>
#include "assay/device.hpp"

namespace assay::cuda {

/// The cubin that the program `ptxas` makes. An Error has its first complaint, with the line.
std::string run_ptxas(const std::string& ptxas, const std::string& ptx, const std::string& target);

/// Of the log of ptxas or the driver's compiler. The Error has the module's line.
[[noreturn]] void throw_first_complaint(std::string_view log);

/// NVIDIA's compiler, for a model. What it makes is cached.
class Ptxas {
public:
    /// ASSAY_PTXAS, else the one that was installed with assay, on PATH or in the toolkit. Throws an Error if the one
    /// that it finds is of no use.
    static std::optional<Ptxas> find();

    /// Such as "ptxas 13.0.88".
    [[nodiscard]] const std::string& name() const { return name_; }

    [[nodiscard]] const std::string& path() const { return path_; }

    /// A cubin for sm_90a, in one step and with those of the program's options.
    [[nodiscard]] std::string assemble(const std::string& ptx, const std::vector<std::string>& options) const;

    /// One cubin of relocatable ones.
    [[nodiscard]] std::string link(const std::vector<std::string>& objects) const;

    /// A cubin for sm_90a.
    [[nodiscard]] std::string compile(const Module& module, bool with_lines = false) const;

private:
    explicit Ptxas(const std::string& path);

    [[nodiscard]] std::string find_linker() const;

    std::string path_;
    std::string identity_;  // It changes with the program's file.
    std::string name_;
};

}  // namespace assay::cuda
