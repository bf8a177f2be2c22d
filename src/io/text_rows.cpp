#include "io/text_rows.hpp"

#include <algorithm>
#include <deque>
#include <utility>

#include "io/decimal_marks.hpp"
#include "io/row_layout.hpp"
#include "number/columns.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"
#include "support/text_reader.hpp"

namespace assay {
namespace {

class TextRowSource final : public RowSource {
public:
    TextRowSource(InputFile file, const std::vector<Column>& columns, bool bare_hex)
        : reader_(std::move(file)), bare_hex_(bare_hex), layout_(RowLayout::in_order(columns.size())) {
        find_header(columns);
        if (pending_.empty() && !read_record()) {
            bad_input("{} has no rows; write one a line, with a value for each of: {}", reader_.name(),
                      column_names(columns));
        }
    }

    RowBatch next(size_t most) override {
        auto batch = std::make_shared<Records>();
        while (batch->lines.size() < most && (!pending_.empty() || read_record())) {
            at_line(pending_.front().line, [&] { layout_.note_marks(pending_.front().text, marks_); });
            batch->text.append(pending_.front().text).push_back('\0');
            batch->lines.push_back(pending_.front().line);
            pending_.pop_front();
        }
        if (batch->lines.size() < most) {
            at_place([&] { return reader_.name(); }, [&] { marks_.finish(); });
        }
        return {batch->lines.size(), [this, batch](Rows& rows) { fill(*batch, rows); }};
    }

private:
    struct Record {
        uint64_t line = 0;
        std::string text;
    };

    struct Records {
        std::string text;  // Each ends in a zero byte.
        std::vector<uint64_t> lines;
    };

    template <typename Body>
    std::invoke_result_t<Body> at_line(uint64_t line, const Body& body) const {
        return at_place([&] { return fmt::format("{}, line {}", reader_.name(), line); }, body);
    }

    /// Adds the next record that is not blank or a comment to `pending_`. Any `comments` get those above it.
    bool read_record(std::deque<Record>* comments = nullptr) {
        constexpr size_t most_comments = 1000;
        for (std::string text; reader_.next(text);) {
            const size_t first = text.find_first_not_of(" \t,;");
            if (text.find_first_not_of(" \t,;\"") == std::string::npos) {
                continue;
            }
            Record record{reader_.line_number(), std::move(text)};
            if (record.text[first] != '#' || layout_.is_labelled_row(record.text)) {
                add_quoted_lines(record);
                pending_.push_back(std::move(record));
                return true;
            }
            at_line(record.line, [&] { refuse_spreadsheet_error(std::string_view(record.text).substr(first)); });
            if (comments != nullptr) {
                comments->push_back(std::move(record));
                comments->erase(comments->begin(), comments->end() - std::min(comments->size(), most_comments));
            }
        }
        return false;
    }

    void add_quoted_lines(Record& record) {
        constexpr uint64_t most_lines = 1000;
        std::string more;
        for (bool has_quote = record.text.find('"') != std::string::npos, is_open = false; has_quote || is_open;) {
            if (has_quote) {
                const CsvRecord found = layout_.split(record.text);
                is_open = found.ends_inside_quotes && !found.has_stray_quote;
            }
            if (!is_open) {
                return;
            }
            if (reader_.line_number() - record.line == most_lines ||
                record.text.size() > TextReader::longest_line_bytes || !reader_.next(more)) {
                bad_input("{}, line {}: a quote is not closed within {} lines and 1 MiB; close it", reader_.name(),
                          record.line, with_commas(most_lines));
            }
            record.text.append("\n").append(more);
            has_quote = more.find('"') != std::string::npos;
        }
    }

    /// Lines above a header are a title. Without a header they stay, to be refused as rows.
    void find_header(const std::vector<Column>& columns) {
        constexpr size_t longest_title = 10;
        std::deque<Record> comments;
        while (!columns.empty() && pending_.size() <= longest_title &&
               read_record(pending_.empty() ? &comments : nullptr)) {
            const Record& record = pending_.back();
            if (const auto layout = at_line(record.line, [&] { return RowLayout::of_header(record.text, columns); })) {
                layout_ = *layout;
                pending_.clear();
                return;
            }
            const std::vector<std::string> fields = split_fields(record.text).cells;
            if (!fields.empty() &&
                std::ranges::all_of(fields, [this](const std::string& field) { return is_number(field, bare_hex_); })) {
                break;
            }
        }
        if (!pending_.empty()) {
            refuse_wrong_header(columns, pending_.front());
            find_header_among(comments, columns);
        }
    }

    void find_header_among(const std::deque<Record>& comments, const std::vector<Column>& columns) {
        const Record* header = nullptr;
        for (const Record& comment : comments) {
            const auto layout = at_line(
                comment.line, [&] { return RowLayout::of_comment(comment.text, pending_.front().text, columns); });
            if (layout && header != nullptr && !layout->has_same_places(layout_)) {
                bad_input("{}: the comments in lines {} and {} give the inputs in two orders; remove one",
                          reader_.name(), header->line, comment.line);
            }
            if (layout) {
                layout_ = *layout;
                header = &comment;
            }
        }
        for (const Record& comment : comments) {
            if (header != nullptr && comment.line > header->line && layout_.is_labelled_row(comment.text)) {
                bad_input(
                    "{}, line {}: under a header that is a comment, this could be a row or a comment; remove the # "
                    "of the header",
                    reader_.name(), comment.line);
            }
        }
    }

    void refuse_wrong_header(const std::vector<Column>& columns, const Record& first) const {
        const auto is_input = [&](const std::string& field) {
            return !is_number(field, bare_hex_) && find_column(columns, field);
        };
        if (std::ranges::any_of(split_fields(first.text).cells, is_input)) {
            bad_input("{}, line {}: the header {} must name every input: {}", reader_.name(), first.line,
                      in_quotes(first.text), column_names(columns));
        }
    }

    void fill(const Records& batch, Rows& rows) const {
        std::string_view rest = batch.text;
        for (size_t row = 0; row < batch.lines.size(); ++row) {
            const std::string_view record = rest.substr(0, rest.find('\0'));
            rest.remove_prefix(record.size() + 1);
            at_line(batch.lines[row], [&] { layout_.parse(record, bare_hex_, rows, row); });
        }
    }

    TextReader reader_;
    bool bare_hex_;
    RowLayout layout_;
    DecimalMarks marks_;
    std::deque<Record> pending_;
};

}  // namespace

std::unique_ptr<RowSource> read_text_rows(InputFile file, const std::vector<Column>& columns, bool bare_hex) {
    return std::make_unique<TextRowSource>(std::move(file), columns, bare_hex);
}

}  // namespace assay
