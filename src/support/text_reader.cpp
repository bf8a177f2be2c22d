#include "support/text_reader.hpp"

#include <glib.h>

#include <algorithm>
#include <utility>

#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay {
namespace {

constexpr size_t block_bytes = size_t{64} << 10;

[[noreturn]] void refuse_encoding() {
    bad_input("it is not text in UTF-8, or in UTF-16 with a byte-order mark; save it as UTF-8");
}

void make_plain(std::string& text) {
    if (text.find('\0') != std::string::npos) {
        refuse_encoding();
    }
    if (std::ranges::any_of(text, [](unsigned char letter) { return letter >= 0x80; })) {
        text = plain_punctuation(text);
    }
}

void unify_line_ends(std::string& text) {
    size_t size = 0;
    char previous = 0;
    for (const char letter : text) {
        if (letter != '\n' || previous != '\r') {
            text[size++] = letter == '\r' ? '\n' : letter;
        }
        previous = letter;
    }
    text.resize(size);
}

}  // namespace

TextDecoder::TextDecoder(std::string_view start)
    : charset_(start.starts_with("\xff\xfe") ? "UTF-16LE" : (start.starts_with("\xfe\xff") ? "UTF-16BE" : nullptr)) {}

std::string TextDecoder::take(std::string_view& bytes) const {
    if (charset_ == nullptr || bytes.empty()) {
        return std::string(std::exchange(bytes, {}));
    }
    gsize used = 0;
    gsize size = 0;
    g_autofree char* text = g_convert(bytes.data(), std::ssize(bytes), "UTF-8", charset_, &used, &size, nullptr);
    if (text == nullptr || used == 0) {
        refuse_encoding();
    }
    bytes.remove_prefix(used);
    return {text, size};
}

bool TextReader::refill() {
    std::string_view block = file_.peek(block_bytes);
    const size_t offered = block.size();
    buffer_ = at_place([this] { return place(); }, [&] { return decoder_.take(block); });
    std::vector<std::byte> consumed(offered - block.size());
    file_.read(consumed);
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
    at_place([this] { return place(); }, [&] { make_plain(line); });
    return ended || !line.empty();
}

std::string TextReader::place() const {
    return fmt::format("{}, line {}", name(), line_number_);
}

std::string text_of(std::string bytes) {
    std::string_view rest = bytes;
    std::string text = TextDecoder(rest).take(rest);
    if (!rest.empty()) {
        refuse_encoding();
    }
    std::string().swap(bytes);
    text.erase(text.find_last_not_of('\0') + 1);
    unify_line_ends(text);
    make_plain(text);
    return text;
}

std::string read_text_file(const std::string& path, size_t limit, Sha256* raw) {
    InputFile file(path);
    std::string bytes = file.read_rest(limit);
    if (raw != nullptr) {
        raw->add(bytes);
    }
    std::string text = at_place([&] { return file.name(); }, [&] { return text_of(std::move(bytes)); });
    if (text.ends_with('\n')) {
        text.pop_back();
    }
    return text;
}

}  // namespace assay
