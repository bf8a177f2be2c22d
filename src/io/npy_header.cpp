#include "io/npy_header.hpp"

#include <bit>
#include <charconv>
#include <utility>

#include "support/bits.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay {
namespace {

constexpr size_t longest_header = 1 << 20;
constexpr size_t data_alignment = 64;
constexpr uint64_t longest_item = 1 << 30;

[[noreturn]] void refuse_type(const std::string& code) {
    bad_input("the array's type is {}; save it as bool, an integer type, float16, float32 or float64", code);
}

/// Reads the Python dictionary that describes the array.
class HeaderParser {
public:
    explicit HeaderParser(std::string_view text) : rest_(text) {}

    NpyHeader parse() {
        NpyHeader header;
        bool has_shape = false;
        expect('{');
        while (!accept('}')) {
            const std::string_view key = text();
            expect(':');
            if (key == "descr" && header.fields.empty()) {
                description(header);
            } else if (key == "fortran_order") {
                header.fortran_order = accept("True");
                require(header.fortran_order || accept("False"));
            } else {
                require(key == "shape" && !std::exchange(has_shape, true));
                header.shape = shape();
            }
            accept(',');
        }
        require(has_shape && !header.fields.empty());
        return header;
    }

private:
    void require(bool holds) const {
        if (!holds) {
            bad_input("the .npy header is damaged near {}; save the array again with numpy.save",
                      in_quotes(trim(rest_.substr(0, 20))));
        }
    }

    bool accept(std::string_view word) {
        rest_ = trim(rest_);
        const bool found = rest_.starts_with(word);
        rest_.remove_prefix(found ? word.size() : 0);
        return found;
    }
    bool accept(char letter) { return accept(std::string_view(&letter, 1)); }
    void expect(char letter) { require(accept(letter)); }

    std::string_view text() {
        const char quote = accept('"') ? '"' : '\'';
        require(quote == '"' || accept(quote));
        size_t end = 0;
        while (end < rest_.size() && rest_[end] != quote) {
            end += rest_[end] == '\\' ? 2 : 1;
        }
        require(end < rest_.size());
        return std::exchange(rest_, rest_.substr(end + 1)).substr(0, end);
    }

    std::vector<uint64_t> shape() {
        std::vector<uint64_t> sizes;
        expect('(');
        while (!accept(')')) {
            const auto result = std::from_chars(rest_.data(), rest_.data() + rest_.size(), sizes.emplace_back());
            require(result.ec == std::errc());
            rest_.remove_prefix(result.ptr - rest_.data());
            accept(',');
        }
        return sizes;
    }

    /// Of a code such as "<f4", "<U8" or "<M8[ns]".
    NpyHeader::Field element() {
        constexpr unsigned bytes_per_letter = 4;
        const std::string_view code = text();
        const std::optional<uint64_t> size =
            code.size() > 2 ? whole_number(code.substr(2, code.find('[') - 2)) : std::nullopt;
        if (!size || *size > longest_item) {
            refuse_type(in_quotes(code));
        }
        const NpyType type{code[1], static_cast<unsigned>(*size), code.starts_with('>')};
        if (std::string_view("biufV").find(type.kind) != std::string_view::npos && std::has_single_bit(type.bytes) &&
            type.bytes <= sizeof(uint64_t)) {
            return {"", type};
        }
        return opaque(*size * (type.kind == 'U' ? bytes_per_letter : 1), in_quotes(code));
    }

    [[nodiscard]] NpyHeader::Field opaque(uint64_t bytes, std::string contents) const {
        require(bytes <= longest_item);
        return {"", {'V', static_cast<unsigned>(bytes)}, 0, std::move(contents)};
    }

    /// A name may come in a pair, after its title.
    std::string field_name() {
        if (!accept('(')) {
            return std::string(text());
        }
        text();
        expect(',');
        const std::string_view name = text();
        expect(')');
        return std::string(name);
    }

    NpyHeader::Field field(unsigned depth) {
        constexpr unsigned deepest = 32;
        require(depth < deepest);
        expect('(');
        std::string name = field_name();
        expect(',');
        NpyHeader inner;
        const bool is_record = accept('[');
        if (is_record) {
            record(inner, depth + 1);
        }
        NpyHeader::Field result = is_record ? opaque(inner.item_bytes, "a record") : element();
        for (const uint64_t side : accept(',') ? shape() : std::vector<uint64_t>()) {
            require(side <= longest_item);
            result = opaque(result.type.bytes * side, "an array");
        }
        expect(')');
        result.name = std::move(name);
        return result;
    }

    void record(NpyHeader& header, unsigned depth) {
        while (!accept(']')) {
            NpyHeader::Field next = field(depth);
            next.offset = std::exchange(header.item_bytes, header.item_bytes + next.type.bytes);
            if (const bool is_padding = next.name.empty() && next.type.kind == 'V';
                !is_padding && next.type.bytes != 0) {
                header.fields.push_back(std::move(next));
            }
            accept(',');
        }
    }

    void description(NpyHeader& header) {
        header.is_structured = accept('[');
        if (header.is_structured) {
            return record(header, 0);
        }
        const NpyHeader::Field& only = header.fields.emplace_back(element());
        if (!only.other_contents.empty()) {
            refuse_type(only.other_contents);
        }
        header.item_bytes = only.type.bytes;
    }

    std::string_view rest_;
};

std::string read_exactly(InputFile& file, size_t count) {
    std::string bytes(count, '\0');
    if (file.read(std::as_writable_bytes(std::span(bytes))) != count) {
        bad_input("the file ends inside its .npy header; save the array again with numpy.save");
    }
    return bytes;
}

}  // namespace

NpyType NpyType::of(ValueType type) {
    const TypeInfo& layout = info(type);
    using enum ValueType;
    if (type == f16 || type == tf32 || type == f32 || type == f64) {
        return {'f', layout.bytes()};
    }
    if (type == pred) {
        return {'b', 1};
    }
    return {layout.kind == ValueKind::signed_integer && layout.elements == 1 ? 'i' : 'u', layout.bytes()};
}

std::optional<ValueType> NpyType::value_type() const {
    switch (kind) {
        case 'f': return find_type(ValueKind::floating, 8 * bytes);
        case 'i': return find_type(ValueKind::signed_integer, 8 * bytes);
        case 'u':
        case 'b': return find_type(ValueKind::unsigned_integer, 8 * bytes);
        case 'V': return find_type(ValueKind::untyped, 8 * bytes);
        default: return std::nullopt;
    }
}

std::string NpyType::text() const {
    return format ? std::string(info(*format).name)
                  : fmt::format("{}{}{}", bytes == 1 ? '|' : (big_endian ? '>' : '<'), kind, bytes);
}

NpyHeader read_npy_header(InputFile& file) {
    if (file.peek(npy_magic.size()) != npy_magic) {
        bad_input("this is not a .npy file; save the array with numpy.save");
    }
    const std::string start = read_exactly(file, npy_magic.size() + 2);
    const char version = start[npy_magic.size()];
    if (version < 1 || version > 3) {
        bad_input("the .npy format has version {}, and only 1 to 3 are known", int{version});
    }
    std::string length_bytes = read_exactly(file, version == 1 ? 2 : 4);
    const size_t prefix = start.size() + length_bytes.size();
    length_bytes.resize(sizeof(uint32_t));
    const auto length = load<uint32_t>(length_bytes.data());
    if (length > longest_header) {
        bad_input("the .npy header is longer than the limit of 1 MiB");
    }
    NpyHeader header = HeaderParser(read_exactly(file, length)).parse();
    header.data_offset = prefix + length;
    return header;
}

std::string format_npy_header(const NpyHeader& header) {
    std::string description = fmt::format("'{}'", header.fields.front().type.text());
    if (header.is_structured) {
        description = "[";
        for (const NpyHeader::Field& field : header.fields) {
            description += fmt::format("('{}', '{}'), ", field.name, field.type.text());
        }
        description += "]";
    }
    std::string text = fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': ({}{}), }}", description,
                                   fmt::join(header.shape, ", "), header.shape.size() == 1 ? "," : "");
    constexpr size_t longest_number = 20;
    const size_t reserved = text.size() + longest_number - std::to_string(header.shape.front()).size() + 1;
    const bool is_long = reserved + data_alignment > UINT16_MAX;
    const size_t length_bytes = is_long ? 4 : 2;
    const size_t prefix = npy_magic.size() + 2 + length_bytes;
    text.resize(round_up(prefix + reserved, data_alignment) - prefix, ' ');
    text.back() = '\n';
    const auto length = static_cast<uint32_t>(text.size());
    return fmt::format("{}{}{}{}{}", npy_magic, is_long ? '\2' : '\1', '\0',
                       as_text(std::as_bytes(std::span(&length, 1))).substr(0, length_bytes), text);
}

}  // namespace assay
