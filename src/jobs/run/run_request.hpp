#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "jobs/common/input_request.hpp"
#include "jobs/common/snippet_request.hpp"

namespace assay {

struct RunRequest {
    SnippetRequest snippet;
    InputRequest inputs;
    std::optional<unsigned> registers;  ///< For raw words, how many are watched for changes.

    /// For raw words with no named inputs, this names them: the registers from the first up that the rows fill, and
    /// those given by name. With no values at all, six threads get some.
    Snippet read_snippet();

    /// Refuses to generate more than 2^`most_rows_log2`; `advice` then ends the message.
    [[nodiscard]] std::unique_ptr<RowSource> rows_for(const Snippet& parsed, unsigned most_rows_log2,
                                                      std::string_view advice) const;

    /// Whether it is raw words that should go through `run_registers`. Many rows with chosen outputs are streamed.
    [[nodiscard]] bool shows_registers(const Snippet& parsed, const RowSource& source) const;

    /// Lets no padding threads run beside a few rows, as they would store through addresses of zero.
    void fit_group_to(size_t rows);
};

}  // namespace assay
