#pragma once

#include "cli/input_arguments.hpp"
#include "cli/probe_arguments.hpp"
#include "support/files.hpp"

namespace assay::cli {

struct RunArguments {
    ProbeArguments probe;
    InputArguments inputs;
    std::optional<std::string> registers;
    std::string format;
    std::string output = "-";
    bool force = false;

    [[nodiscard]] std::string chosen_format() const { return choose_format(format, output, {"npy", "json", "csv"}); }

    [[nodiscard]] OutputFile open_output() const {
        return OutputFile(output, chosen_format() == "npy" ? FileKind::array : FileKind::report, force);
    }
};

/// For SASS with no --in: the inputs are the registers from R0 up that the rows fill, and those given by name.
/// With no values at all, six threads get some.
void infer_register_inputs(RunArguments& arguments);

/// Runs SASS in one launch, or one for each value of --vary, and shows the registers and the scratch buffers.
int show_registers(RunArguments arguments, const Snippet& snippet, RowSource& source);

}  // namespace assay::cli
