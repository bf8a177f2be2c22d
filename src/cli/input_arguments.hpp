#pragma once

#include "assay/sweep.hpp"
#include "cli/command.hpp"
#include "io/given_values.hpp"

namespace assay::cli {

/// The options that say which rows to run.
struct InputArguments {
    std::vector<std::string> assignments;       ///< NAME=V,V
    std::map<std::string, GivenValues> arrays;  ///< From a program, in place of assignments.
    std::vector<std::string> rows;
    std::string rows_file;
    std::vector<std::string> ranges;
    std::string random;
    std::string seed;
    bool all = false;
    bool edges = false;
    bool bare_hex = false;

    /// All but the assignments.
    std::vector<Option> options();

    /// Whether the rows are generated, and so come from `sweep` as well as from `source`.
    /// Throws an Error for options that exclude each other.
    [[nodiscard]] bool is_sweep() const;

    [[nodiscard]] bool is_empty() const {
        return !is_sweep() && assignments.empty() && rows.empty() && rows_file.empty();
    }

    [[nodiscard]] std::map<std::string, std::vector<uint64_t>> named_bits(const std::vector<Column>& columns) const;
    [[nodiscard]] SweepOptions sweep(const std::vector<Column>& columns) const;
    [[nodiscard]] std::unique_ptr<RowSource> source(const std::vector<Column>& columns) const;

private:
    [[nodiscard]] std::unique_ptr<RowSource> listed_rows(const std::vector<Column>& columns) const;
};

}  // namespace assay::cli
