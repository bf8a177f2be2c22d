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
        const size_t end = rest_.find(quote);
        require(end != std::string_view::npos);
        return std::exchange(rest_, rest_.substr(end + 1)).substr(0, end);
    }

    std::vector<uint64_t> shape() {
        std::vector<uint64_t> sizes;
        expect('(');
        while (!accept(')')) {
            const auto result = std::from_chars(rest_.data(), rest_.data() + rest_.size(), sizes.emplace_back());
            require(result.ec == std::errc());
            rest_.remove_prefix(result.ptr - rest_.data());
            accept('L');
            accept(',');
        }
        return sizes;
    }

    void field(NpyHeader& header, std::string_view name) {
        const std::string_view code = text();
        NpyType type{code.size() > 2 ? code[1] : '?', 0, code.starts_with('>')};
        if (code.size() > 2 &&
            std::from_chars(code.data() + 2, code.data() + code.size(), type.bytes).ptr != code.end()) {
            type.bytes = 0;
        }
        const bool is_padding = header.is_structured && name.empty() && type.kind == 'V';
        const bool is_known = std::string_view("biufV").find(type.kind) != std::string_view::npos &&
                              std::has_single_bit(type.bytes) && type.bytes <= 8;
        if (!is_known && !is_padding) {
            bad_input("the array's type is {}; save it as bool, an integer type, float16, float32 or float64",
                      in_quotes(code));
        }
        if (!is_padding) {
            header.fields.push_back({std::string(name), type, header.item_bytes});
        }
        header.item_bytes += type.bytes;
    }

    void description(NpyHeader& header) {
        header.is_structured = accept('[');
        if (!header.is_structured) {
            field(header, "");
            return;
        }
        while (!accept(']')) {
            expect('(');
            const std::string_view name = text();
            expect(',');
            field(header, name);
            if (!accept(')')) {
                bad_input("field {} is itself an array; give each input a field of its own", in_quotes(name));
            }
            accept(',');
        }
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
