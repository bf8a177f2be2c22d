#include "io/npy_writer.hpp"

#include <utility>

#include "support/bits.hpp"
#include "support/fail.hpp"

namespace assay {

NpyWriter::NpyWriter(OutputFile& file, const std::vector<Column>& columns) : file_(file) {
    if (columns.empty()) {
        bad_input("there is no output to put in an array; name one with --out");
    }
    for (const Column& column : columns) {
        header_.fields.push_back({column.name, NpyType::of(column.type), header_.item_bytes});
        header_.item_bytes += info(column.type).bytes();
        header_.is_structured |= header_.fields.back().type != header_.fields.front().type;
    }
    header_.shape = {0};
    if (!header_.is_structured && columns.size() > 1) {
        header_.shape.push_back(columns.size());
    }
    file_.write(format_npy_header(header_));
}

void NpyWriter::write(const Rows& rows) {
    header_.shape.front() += rows.size();
    if (header_.fields.size() == 1) {
        file_.write(as_text(rows.bytes(0)));
        return;
    }
    const size_t stride = header_.item_bytes;
    records_.resize(rows.size() * stride);
    for (size_t column = 0; column < header_.fields.size(); ++column) {
        with_word_type(header_.fields[column].type.bytes, [&]<typename Word>(Word) {
            std::byte* place = records_.data() + header_.fields[column].offset;
            for (const Word word : rows.as<Word>(column)) {
                store(std::exchange(place, place + stride), word);
            }
        });
    }
    file_.write(as_text(records_));
}

void NpyWriter::finish() {
    file_.overwrite(0, format_npy_header(header_));
}

}  // namespace assay
