#pragma once

// Text as people save it: UTF-8, or UTF-16 with its byte-order mark, and any of the three line ends. It comes out as
// UTF-8 with `plain_punctuation`. A zero byte inside it is an Error.

#include <string>
#include <string_view>

#include "support/files.hpp"
#include "support/sha256.hpp"

namespace assay {

/// Turns the bytes of one text into UTF-8, a block at a time.
class TextDecoder {
public:
    /// `start` has at least the text's first two bytes, if it is that long.
    explicit TextDecoder(std::string_view start);

    /// Takes all whole characters from the front of `bytes`.
    [[nodiscard]] std::string take(std::string_view& bytes) const;

private:
    const char* charset_;  // Null for UTF-8.
};

class TextReader {
public:
    static constexpr size_t longest_line_bytes = size_t{1} << 20;

    explicit TextReader(InputFile file) : file_(std::move(file)), decoder_(file_.peek(2)) {}

    /// Gets the next line, without its end. Returns false after the last.
    bool next(std::string& line);

    [[nodiscard]] const std::string& name() const { return file_.name(); }

    /// The number, from 1, of the line last read.
    [[nodiscard]] uint64_t line_number() const { return line_number_; }

    /// The file's name and that number, for a message.
    [[nodiscard]] std::string place() const;

private:
    bool refill();

    InputFile file_;
    TextDecoder decoder_;
    std::string buffer_;
    size_t position_ = 0;
    bool after_carriage_return_ = false;
    uint64_t line_number_ = 0;
};

/// A whole text, whose lines may have any length. Zero bytes at its end, as after a C string, are dropped.
std::string text_of(std::string bytes);

/// The same of a file of at most `limit` bytes, without the end of its last line. Any `raw` is given the bytes.
std::string read_text_file(const std::string& path, size_t limit, Sha256* raw = nullptr);

}  // namespace assay
