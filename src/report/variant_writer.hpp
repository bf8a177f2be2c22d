#pragma once

#include "jobs/common/variation.hpp"
#include "support/files.hpp"

namespace assay {

/// Writes the outcome of each value of a Variation as it comes.
class VariantWriter {
public:
    /// `format` is table or json.
    VariantWriter(OutputFile& file, const Variation& variation, std::string_view format);

    [[nodiscard]] bool wants_json() const { return wants_json_; }

    /// `render(result)` gives the text, or the JSON, of a single run.
    template <typename Result, typename Render>
    void write(const Variant<Result>& variant, const Render& render) {
        write(variant.value, variant.word, variant.result ? render(*variant.result) : variant.fault, !variant.result);
    }

    void finish();

private:
    void write(uint64_t value, std::string_view word, std::string_view outcome, bool is_fault);

    OutputFile& file_;
    Variation variation_;
    bool wants_json_;
};

}  // namespace assay
