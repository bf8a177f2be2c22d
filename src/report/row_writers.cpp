#include "report/row_writers.hpp"

#include <utility>

#include <fmt/format.h>

#include "io/npy_writer.hpp"
#include "jobs/common/json.hpp"
#include "number/cell.hpp"
#include "number/columns.hpp"
#include "report/table.hpp"
#include "support/bits.hpp"

namespace assay {
namespace {

/// Collects the text of some rows, then writes it. Nothing is written before the first rows have run.
class TextWriter : public RowWriter {
public:
    explicit TextWriter(OutputFile& file) : file_(file) {}

    void write(const Rows& inputs, const Rows& outputs) final {
        constexpr size_t rows_per_write = 4096;
        for (size_t row = 0; row < inputs.size(); ++row) {
            add_row(inputs, outputs, row);
            if ((row + 1) % rows_per_write == 0 || row + 1 == inputs.size()) {
                flush();
            }
        }
    }

protected:
    virtual void add_row(const Rows& inputs, const Rows& outputs, size_t row) = 0;
    virtual void flush() { file_.write(std::exchange(text, {})); }

    std::string text;

private:
    OutputFile& file_;
};

class TableWriter final : public TextWriter {
public:
    TableWriter(OutputFile& file, const Operands& operands) : TextWriter(file) {
        std::vector<std::string> names;
        for (const std::vector<Column>* columns : {&operands.inputs, &operands.outputs}) {
            for (const Column& column : *columns) {
                names.push_back(column.name);
            }
        }
        table_.add_row(std::move(names));
    }

private:
    void add_row(const Rows& inputs, const Rows& outputs, size_t row) override {
        std::vector<std::string> cells;
        for (const Rows* rows : {&inputs, &outputs}) {
            for (size_t column = 0; column < rows->columns().size(); ++column) {
                cells.push_back(format_cell(rows->get(row, column), rows->columns()[column].type));
            }
        }
        table_.add_row(std::move(cells));
    }

    void flush() override {
        text = table_.take();
        TextWriter::flush();
    }

    TextTable table_;
};

/// Every line is equally long, so it writes a column at a time.
class HexWriter final : public RowWriter {
public:
    explicit HexWriter(OutputFile& file) : file_(file) {}

    void write(const Rows& /*inputs*/, const Rows& outputs) override {
        constexpr size_t rows_per_write = 1024;
        std::vector<size_t> ends;
        for (const Column& column : outputs.columns()) {
            ends.push_back((ends.empty() ? 0 : ends.back() + 1) + divide_up(info(column.type).bits, 4));
        }
        const size_t line_bytes = (ends.empty() ? 0 : ends.back()) + 1;
        for (size_t first = 0; first < outputs.size(); first += rows_per_write) {
            const size_t count = std::min(rows_per_write, outputs.size() - first);
            text_.assign(count * line_bytes, ' ');
            for (size_t column = 0; column < ends.size(); ++column) {
                const TypeInfo& type = info(outputs.columns()[column].type);
                with_word_type(type.bytes(), [&]<typename Word>(Word) {
                    const Word* const words = outputs.as<Word>(column).data() + first;
                    const size_t length = divide_up(type.bits, 4);
                    for (size_t row = 0; row < count; ++row) {
                        put_digits(words[row], length, &text_[row * line_bytes + ends[column]]);
                    }
                });
            }
            for (size_t row = 1; row <= count; ++row) {
                text_[row * line_bytes - 1] = '\n';
            }
            file_.write(text_);
        }
    }

private:
    static void put_digits(uint64_t bits, size_t length, char* end) {
        for (; length != 0; --length, bits /= 16) {
            *--end = "0123456789abcdef"[bits % 16];
        }
    }

    OutputFile& file_;
    std::string text_;
};

/// Bits under each operand's name, then values under NAME.value. Names are PTX identifiers, which need no quotes
/// and which no spreadsheet takes for a formula.
class CsvWriter final : public TextWriter {
public:
    CsvWriter(OutputFile& file, const Operands& operands) : TextWriter(file) {
        std::vector<std::string> names;
        for (const Column& input : operands.inputs) {
            names.push_back(input.name);
        }
        for (const Column& output : operands.outputs) {
            names.push_back(output.name + (find_column(operands.inputs, output.name) ? ".out" : ""));
        }
        text = fmt::format("{},{}.value\n", fmt::join(names, ","), fmt::join(names, ".value,"));
    }

private:
    void add_row(const Rows& inputs, const Rows& outputs, size_t row) override {
        std::string values;
        for (const Rows* rows : {&inputs, &outputs}) {
            for (size_t column = 0; column < rows->columns().size(); ++column) {
                const ValueType type = rows->columns()[column].type;
                text.append(values.empty() ? "0x" : ",0x").append(format_bits(rows->get(row, column), type));
                values.append(",").append(format_value(rows->get(row, column), type));
            }
        }
        text.append(values).append("\n");
    }
};

class JsonWriter final : public TextWriter {
public:
    JsonWriter(OutputFile& file, const Operands& operands) : TextWriter(file) {
        text = fmt::format("{{\n  \"schema_version\": {},\n  \"inputs\": {},\n  \"outputs\": {},\n  \"rows\": [",
                           json_schema_version, json_text(json_of(operands.inputs), -1),
                           json_text(json_of(operands.outputs), -1));
    }

    void finish(const Receipt& receipt) override {
        text += fmt::format("\n  ],\n  \"receipt\": {}\n}}\n", json_text(json_of(receipt), -1));
        flush();
    }

private:
    void add_row(const Rows& inputs, const Rows& outputs, size_t row) override {
        text += std::exchange(is_first_, false) ? "\n    " : ",\n    ";
        text += json_text(json_of_row(inputs, outputs, row), -1);
    }

    bool is_first_ = true;
};

class ArrayWriter final : public RowWriter {
public:
    ArrayWriter(OutputFile& file, const Operands& operands) : array_(file, operands.outputs) {}
    void write(const Rows& /*inputs*/, const Rows& outputs) override { array_.write(outputs); }
    void finish(const Receipt& /*receipt*/) override { array_.finish(); }

private:
    NpyWriter array_;
};

}  // namespace

std::unique_ptr<RowWriter> make_row_writer(std::string_view format, OutputFile& file, const Operands& operands) {
    if (format == "hex") {
        return std::make_unique<HexWriter>(file);
    }
    if (format == "json") {
        return std::make_unique<JsonWriter>(file, operands);
    }
    if (format == "csv") {
        return std::make_unique<CsvWriter>(file, operands);
    }
    if (format == "npy") {
        return std::make_unique<ArrayWriter>(file, operands);
    }
    return std::make_unique<TableWriter>(file, operands);
}

}  // namespace assay
