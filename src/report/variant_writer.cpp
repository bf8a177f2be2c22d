#include "report/variant_writer.hpp"

#include "jobs/common/json.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay {

VariantWriter::VariantWriter(OutputFile& file, const Variation& variation, std::string_view format)
    : file_(file), variation_(variation), wants_json_(format == "json") {
    if (!wants_json_ && format != "table") {
        bad_input("--vary writes a table or JSON, not {}", format);
    }
}

void VariantWriter::write(uint64_t value, std::string_view word, std::string_view outcome, bool is_fault) {
    const WordField field = variation_.field;
    if (!wants_json_) {
        std::string text =
            fmt::format("bits {}:{} = {}    {}\n", field.first, field.first + field.count - 1, value, word);
        for (const std::string_view line : split(trim(outcome), '\n')) {
            text += fmt::format("    {}\n", line);
        }
        return file_.write(text);
    }
    if (value == 0) {
        file_.write(fmt::format(R"({{"schema_version": {}, "word": {}, "first_bit": {}, "bits": {}, "variants": [)",
                                json_schema_version, field.word + 1, field.first, field.count));
    }
    Json entry = {{"value", value}, {"encoding", word.substr(2)}};
    entry[is_fault ? "fault" : "result"] = is_fault ? Json(outcome) : Json::parse(outcome);
    file_.write(fmt::format("{}\n{}", value == 0 ? "" : ",", json_text(entry, -1)));
}

void VariantWriter::finish() {
    file_.write(wants_json_ ? "\n]}\n" : "");
    file_.commit();
}

}  // namespace assay
