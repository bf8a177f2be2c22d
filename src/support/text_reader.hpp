#pragma once

#include <string>
#include <string_view>

#include "support/files.hpp"
#include "support/sha256.hpp"

namespace assay {

/// Reads lines from a file as people save it: UTF-8 or UTF-16, with or without a byte-order mark, with any of the
/// three line ends. Lines come out as UTF-8 with `plain_punctuation`.
class TextReader {
public:
    static constexpr size_t longest_line_bytes = size_t{1} << 20;

    /// Any `raw` is given the file's bytes as they are read.
    explicit TextReader(InputFile file, Sha256* raw = nullptr);

    /// Gets the next line, without its end. Returns false after the last.
    bool next(std::string& line);

    [[nodiscard]] const std::string& name() const { return file_.name(); }

    /// The number, from 1, of the line last read.
    [[nodiscard]] uint64_t line_number() const { return line_number_; }

    /// The file's name and that number, for a message.
    [[nodiscard]] std::string place() const;

private:
    enum class Encoding { utf8, utf16_little, utf16_big };

    bool refill();

    InputFile file_;
    Sha256* raw_;
    Encoding encoding_ = Encoding::utf8;
    std::string buffer_;
    size_t position_ = 0;
    bool after_carriage_return_ = false;
    uint64_t line_number_ = 0;
};

/// A whole text file through TextReader. Refuses more than `limit` bytes of text.
std::string read_text_file(const std::string& path, size_t limit, Sha256* raw = nullptr);

}  // namespace assay
