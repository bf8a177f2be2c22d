#pragma once

#include "assay/sweep.hpp"
#include "io/given_values.hpp"

namespace assay {

/// Which rows to run.
struct InputRequest {
    std::vector<std::string> assignments;       ///< NAME=V,V
    std::map<std::string, GivenValues> arrays;  ///< From a program, in place of assignments.
    std::vector<std::string> rows;
    std::string rows_file;
    std::vector<std::string> ranges;
    std::optional<uint64_t> random;
    std::optional<uint64_t> seed;
    bool all = false;
    bool edges = false;
    bool bare_hex = false;

    [[nodiscard]] bool is_generated() const { return edges || all || random; }

    /// Whether the rows are generated in one way, and so come from `sweep` as well as from `source`.
    /// Throws an Error for options that exclude each other.
    [[nodiscard]] bool is_sweep() const;

    [[nodiscard]] bool is_empty() const {
        return !is_sweep() && !is_generated() && assignments.empty() && rows.empty() && rows_file.empty();
    }

    [[nodiscard]] std::map<std::string, std::vector<uint64_t>> named_bits(const std::vector<Column>& columns) const;
    [[nodiscard]] SweepOptions sweep(const std::vector<Column>& columns) const;
    [[nodiscard]] std::unique_ptr<RowSource> source(const std::vector<Column>& columns) const;

private:
    [[nodiscard]] std::unique_ptr<RowSource> listed_rows(const std::vector<Column>& columns) const;
};

}  // namespace assay
