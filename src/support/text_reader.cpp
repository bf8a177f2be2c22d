#include "support/text_reader.hpp"

#include <iconv.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay {
namespace {

constexpr size_t block_bytes = size_t{64} << 10;

// Converts as much as is whole: a block may end inside a surrogate pair. Returns the bytes used.
size_t utf16_to_utf8(std::string_view utf16, const char* encoding, std::string& utf8) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if (reinterpret_cast<intptr_t>(converter) == -1) {
        unsupported("this system cannot read UTF-16; save the file as UTF-8");
    }
    utf8.resize(utf16.size() * 2);
    char* from = const_cast<char*>(utf16.data());
    char* to = utf8.data();
    size_t from_left = utf16.size();
    size_t to_left = utf8.size();
    iconv(converter, &from, &from_left, &to, &to_left);
    iconv_close(converter);
    utf8.resize(utf8.size() - to_left);
    return utf16.size() - from_left;
}

}  // namespace

TextReader::TextReader(InputFile file, Sha256* raw) : file_(std::move(file)), raw_(raw) {
    const std::string_view start = file_.peek(2);
    if (start.size() < 2) {
        return;
    }
    if (start == "\xff\xfe" || (start[0] != 0 && start[1] == 0)) {
        encoding_ = Encoding::utf16_little;
    } else if (start == "\xfe\xff" || (start[0] == 0 && start[1] != 0)) {
        encoding_ = Encoding::utf16_big;
    }
}

bool TextReader::refill() {
    const std::string_view block = file_.peek(block_bytes);
    size_t used = block.size();
    if (encoding_ == Encoding::utf8) {
        buffer_ = block;
    } else {
        used = utf16_to_utf8(block, encoding_ == Encoding::utf16_little ? "UTF-16LE" : "UTF-16BE", buffer_);
        if (used == 0 && !block.empty()) {
            bad_input("{}: the file starts like UTF-16 but is not; save it as UTF-8 text", place());
        }
    }
    std::vector<std::byte> consumed(used);
    file_.read(consumed);
    if (raw_ != nullptr) {
        raw_->add(as_text(consumed));
    }
    position_ = 0;
    return !buffer_.empty();
}

bool TextReader::next(std::string& line) {
    line.clear();
    ++line_number_;
    bool ended = false;
    while (!ended && (position_ < buffer_.size() || refill())) {
        if (std::exchange(after_carriage_return_, false) && buffer_[position_] == '\n') {
            ++position_;
            continue;
        }
        const auto first = buffer_.begin() + position_;
        const auto last = std::find_if(first, buffer_.end(), [](char c) { return c == '\n' || c == '\r'; });
        line.append(first, last);
        if (line.size() > longest_line_bytes) {
            bad_input("{}: the line is longer than the limit of 1 MiB", place());
        }
        ended = last != buffer_.end();
        after_carriage_return_ = ended && *last == '\r';
        position_ = last - buffer_.begin() + (ended ? 1 : 0);
    }
    if (std::ranges::any_of(line, [](char c) { return static_cast<unsigned char>(c) >= 0x80; })) {
        line = plain_punctuation(line);
    }
    return ended || !line.empty();
}

std::string TextReader::place() const {
    return fmt::format("{}, line {}", name(), line_number_);
}

std::string read_text_file(const std::string& path, size_t limit, Sha256* raw) {
    TextReader reader(InputFile(path), raw);
    std::string text;
    for (std::string line; reader.next(line);) {
        text += reader.line_number() == 1 ? "" : "\n";
        text += line;
        if (text.size() > limit) {
            bad_input("{} is larger than the limit of {} MiB", reader.name(), limit >> 20);
        }
    }
    return text;
}

}  // namespace assay
