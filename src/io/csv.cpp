#include "io/csv.hpp"

#include <csv.h>

#include <cctype>
#include <new>
#include <utility>

#include "support/text.hpp"

namespace assay {
namespace {

using LetterTest = int (*)(unsigned char);

/// The library takes one delimiter, but any number of letters that end a record. So those are the separators here.
struct Dialect {
    char delimiter = 0;
    LetterTest separates;
};

int is_never(unsigned char /*letter*/) {
    return 0;
}

int separates_beside_decimals(unsigned char letter) {
    return letter == ' ' || letter == '\t' || letter == ';' ? 1 : 0;
}

int separates_any(unsigned char letter) {
    return letter == ',' ? 1 : separates_beside_decimals(letter);
}

class Splitter {
public:
    Splitter(Dialect dialect, unsigned char options) : ends_at_comment_(dialect.delimiter == 0) {
        csv_init(&parser_, options | CSV_REPALL_NL | CSV_STRICT_FINI);
        csv_set_delim(&parser_, dialect.delimiter);
        csv_set_term_func(&parser_, dialect.separates);
        if (ends_at_comment_) {
            csv_set_space_func(&parser_, is_never);
        }
    }
    Splitter(const Splitter&) = delete;
    Splitter& operator=(const Splitter&) = delete;
    ~Splitter() { csv_free(&parser_); }

    CsvRecord split(std::string_view text) {
        csv_set_blk_size(&parser_, text.size() + 1);
        csv_parse(&parser_, text.data(), text.size(), on_cell, on_separator, this);
        if (csv_error(&parser_) == CSV_ENOMEM) {
            throw std::bad_alloc();
        }
        record_.has_stray_quote = csv_error(&parser_) == CSV_EPARSE && !is_in_comment_;
        csv_set_opts(&parser_, csv_get_opts(&parser_) | CSV_STRICT);
        record_.ends_inside_quotes = csv_fini(&parser_, on_cell, on_separator, this) != 0 && !is_in_comment_;
        while (!record_.cells.empty() && record_.cells.back().empty()) {
            record_.cells.pop_back();
        }
        return std::move(record_);
    }

private:
    static void on_cell(void* bytes, size_t size, void* self) {
        static_cast<Splitter*>(self)->add({static_cast<const char*>(bytes), size});
    }

    static void on_separator(int letter, void* data) {
        Splitter& self = *static_cast<Splitter*>(data);
        self.follows_space_ = letter == ' ' || letter == '\t';
        if ((letter == ',' || letter == ';') && std::exchange(self.expects_cell_, true) && !self.is_in_comment_) {
            self.record_.cells.emplace_back();
        }
    }

    void add(std::string_view cell) {
        if (is_in_comment_) {
            return;
        }
        expects_cell_ = false;
        if (ends_at_comment_ && ((follows_space_ && cell.starts_with('#')) || cell.ends_with('#'))) {
            is_in_comment_ = true;
            cell = cell.starts_with('#') ? "" : cell.substr(0, cell.size() - 1);
        }
        record_.cells.emplace_back(trim(cell));
    }

    csv_parser parser_{};
    CsvRecord record_;
    bool ends_at_comment_;
    bool is_in_comment_ = false;
    bool follows_space_ = true;
    bool expects_cell_ = true;
};

/// A quote in the middle of a cell, as in 5" pipe, is a letter. But where one closes quotes that a line above opened,
/// rows would be swallowed, so a record of several lines must be exact.
CsvRecord split_as(std::string_view record, Dialect dialect) {
    const bool has_lines = record.find('\n') != std::string_view::npos;
    return Splitter(dialect, has_lines ? CSV_STRICT : 0).split(record);
}

}  // namespace

CsvRecord split_cells(std::string_view record, char delimiter) {
    return split_as(record, {delimiter, is_never});
}

CsvRecord split_fields(std::string_view record, Commas commas) {
    return split_as(record, {0, commas == Commas::separate ? separates_any : separates_beside_decimals});
}

size_t find_comment(std::string_view text) {
    const auto is_edge = [&](size_t index) {
        return index >= text.size() || std::isspace(static_cast<unsigned char>(text[index])) != 0;
    };
    size_t at = text.find('#');
    while (at != std::string_view::npos && at != 0 && !is_edge(at - 1) && !is_edge(at + 1)) {
        at = text.find('#', at + 1);
    }
    return at;
}

}  // namespace assay
