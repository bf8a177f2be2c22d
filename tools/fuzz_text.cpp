// A libFuzzer target for the readers of users' files. ASSAY_FUZZ_READER names one; the default is the snippet's.

#include <cstdlib>
#include <map>

#include "assay/probe.hpp"
#include "io/matrix_reader.hpp"
#include "jobs/recording/recording.hpp"
#include "report/diff_parts.hpp"
#include "resources/baseline.hpp"
#include "resources/screen.hpp"
#include "support/files.hpp"

namespace {

using namespace assay;

void read_rows(const std::string& path) {
    const std::vector<Column> columns = {{"a", ValueType::f32}, {"b", ValueType::s16}, {"c", ValueType::f16x2}};
    const std::unique_ptr<RowSource> source = rows_in_file(path, columns, false);
    const RowBatch batch = source->next(100);
    if (Rows rows(columns, batch.count); batch.count != 0) {
        batch.fill(rows);
    }
}

void read_a_matrix(const std::string& path) {
    std::vector<std::string> warnings;
    read_matrix("@" + path, ValueType::bf16, "A", warnings);
}

/// PTX goes as far as the model's loading it.
void read_snippet(const std::string& path) {
    const Snippet snippet(InputFile(path).read_rest(Snippet::largest_bytes));
    if (snippet.isa() == Isa::ptx) {
        const Probe probe(open_device("model"), snippet);
    }
}

const std::map<std::string, void (*)(const std::string&)> readers = {
    {"snippet", read_snippet},
    {"rows", read_rows},
    {"matrix", read_a_matrix},
    {"suite", [](const std::string& path) { read_suite(path); }},
    {"recording", [](const std::string& path) { read_recording(path); }},
    {"part", [](const std::string& path) { document_as_text(merge_diff_parts({path})); }},
    {"receipt", [](const std::string& path) { resources::screen(path, std::nullopt); }},
    {"baseline", [](const std::string& path) { resources::read_baseline(path); }},
};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    static const char* const chosen = std::getenv("ASSAY_FUZZ_READER");
    const TemporaryFile file({reinterpret_cast<const char*>(data), size});
    try {
        readers.at(chosen == nullptr ? "snippet" : chosen)(file.path());
    } catch (const Error&) {
        return 0;
    }
    return 0;
}
