#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "assay/device.hpp"

namespace assay::libcuda {

/// The values of CUjit_option that a call was given.
class JitOptions {
public:
    JitOptions() = default;

    /// Throws an Error for one that would change the code, and that we lack.
    JitOptions(unsigned count, const int* options, void** values);

    /// Those of a link, with those of one of its inputs.
    [[nodiscard]] JitOptions with(const JitOptions& more) const;

    /// These take a fatbin, a cubin or PTX, and put any complaint in the caller's log.
    /// In libassay_cudart, PTX is left to the device.
    [[nodiscard]] assay::Module module_of(std::string_view image) const;
    [[nodiscard]] std::string object_of(std::string_view image) const;

    [[nodiscard]] std::string link(const std::vector<std::string>& objects) const;

    /// With CUDA's code for bad PTX, and after a note in the caller's log.
    [[noreturn]] void throw_complaint(const Error& error) const;

private:
    [[nodiscard]] std::string cubin_of(std::string_view image, bool is_object) const;

    int opt_level_ = assay::Module::highest_opt_level;
    std::vector<std::string> for_ptxas_;
    char* log_ = nullptr;
    void** log_size_ = nullptr;
    size_t log_bytes_ = 0;
};

}  // namespace assay::libcuda
