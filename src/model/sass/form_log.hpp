#pragma once

#include <map>
#include <mutex>
#include <string>

#include "lang/sass/instruction.hpp"
#include "model/core/program.hpp"

namespace assay::model::sm90 {

/// While one lives, it notes the forms of the instructions that threads run, in all kernels that are loaded meanwhile.
/// It must outlive those. There is at most one at a time.
class FormLog {
public:
    FormLog();
    FormLog(const FormLog&) = delete;
    FormLog& operator=(const FormLog&) = delete;
    ~FormLog();

    /// Does nothing while there is no log.
    static void watch(Step& step, const sass::Instruction& instruction);

    /// For each form that ran, how many instructions of it did.
    [[nodiscard]] std::map<std::string, uint64_t> counts() const;

private:
    mutable std::mutex mutex_;
    std::map<std::string, uint64_t> counts_;
};

}  // namespace assay::model::sm90
