#pragma once

#include "cli/command.hpp"
#include "report/diff_document.hpp"
#include "support/files.hpp"

namespace assay::cli {

/// The options that say how a comparison is shown.
struct DiffOutputArguments {
    std::string format;
    std::string output = "-";
    std::string emit;
    std::optional<std::string> emit_name;
    std::string plot;
    bool force = false;

    std::vector<Option> options();
};

/// Its files are opened at once, so that a bad path costs no work.
class DiffOutput {
public:
    /// A shard's report is a part, for `merge`.
    explicit DiffOutput(const DiffOutputArguments& arguments, std::optional<DiffOptions> of_shard = {});

    [[nodiscard]] const std::string& format() const { return format_; }
    [[nodiscard]] OutputFile& file() { return file_; }

    /// Returns the exit code.
    int write(const DiffDocument& document);

private:
    [[nodiscard]] std::string rendered(const DiffDocument& document) const;

    const DiffOutputArguments& arguments_;
    std::optional<DiffOptions> of_shard_;
    std::string format_;
    OutputFile file_;
    std::optional<OutputFile> plot_;
};

void tell_origin(const DiffReport& report, bool quiet);

}  // namespace assay::cli
