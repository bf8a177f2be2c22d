#include "model/driver/printing.hpp"

#include <algorithm>
#include <cstdio>
#include <optional>
#include <string_view>

#include "support/bits.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::model::driver {
namespace {

/// What follows a percent sign, if the GPU knows it. It has only the sizes h, l and ll, and no star for a precision.
struct Conversion {
    size_t length = 0;  ///< With the percent sign.
    char letter = 0;
    bool takes_width = false;
    bool is_long = false;

    static std::optional<Conversion> at_start_of(std::string_view text) {
        constexpr std::string_view digits = "0123456789";
        std::string_view rest = text.substr(1);
        const auto skip = [&rest](std::string_view letters) {
            rest.remove_prefix(std::min(rest.find_first_not_of(letters), rest.size()));
        };
        const auto take = [&rest](std::string_view start) {
            const bool is_there = rest.starts_with(start);
            rest.remove_prefix(is_there ? start.size() : 0);
            return is_there;
        };
        skip("-+ #0");
        const bool takes_width = take("*");
        skip(takes_width ? "" : digits);
        skip(take(".") ? digits : "");
        const bool is_long_long = take("ll");
        const bool is_long = is_long_long || take("l");
        const bool is_short = !is_long && take("h");
        if (is_long && (rest.starts_with('c') || rest.starts_with('s'))) {
            unsupported("a GPU's printf has no wide characters, and prints garbage for {}",
                        in_quotes(text.substr(0, text.size() - rest.size() + 1)));
        }
        const std::string_view letters =
            is_long_long ? "diouxX" : (is_long || is_short ? "diouxXeEfFgGaA" : "diouxXeEfFgGaAcsp");
        if (rest.empty() || letters.find(rest.front()) == std::string_view::npos) {
            return std::nullopt;
        }
        return Conversion{text.size() - rest.size() + 1, rest.front(), takes_width, is_long};
    }
};

class Printer {
public:
    Printer(Batch& batch, size_t lane, uint64_t arguments) : batch_(batch), lane_(lane), arguments_(arguments) {}

    /// What the GPU does not know stands as it is written, unless an argument follows.
    Printed print(std::string_view format) {
        std::string_view unknown;
        while (!format.empty()) {
            const std::optional<Conversion> conversion =
                format.front() == '%' ? Conversion::at_start_of(format) : std::nullopt;
            if (!conversion) {
                const bool is_escape = format.starts_with("%%");
                unknown = unknown.empty() && format.front() == '%' && !is_escape ? format.substr(0, 4) : unknown;
                printed_.text += format.front();
                format.remove_prefix(is_escape ? 2 : 1);
                continue;
            }
            if (!unknown.empty()) {
                unsupported(
                    "a GPU's printf does not know the conversion at {}, and prints garbage from there on; it has only "
                    "the sizes h, l and ll, and no * for a precision",
                    in_quotes(unknown));
            }
            convert(std::string(format.substr(0, conversion->length)), *conversion);
            format.remove_prefix(conversion->length);
        }
        return std::move(printed_);
    }

private:
    template <typename Value>
    Value next_argument() {
        constexpr int most_arguments = 32;
        if (++printed_.result > most_arguments) {
            unsupported("a GPU's printf takes {} arguments, and prints garbage for more; split the call",
                        most_arguments);
        }
        offset_ = round_up(offset_, sizeof(Value)) + sizeof(Value);
        return load<Value>(batch_.memory().reach(Space::generic, lane_, arguments_ + offset_ - sizeof(Value),
                                                 sizeof(Value), Access::read));
    }

    /// The driver leaves this to the host's C library too.
    template <typename... Values>
    void append(const std::string& format, Values... values) {
        constexpr int longest = 8 << 20;
        const int length = std::snprintf(nullptr, 0, format.c_str(), values...);
        if (length < 0 || length > longest) {
            unsupported("printf's {} gives over 8 MiB, the model's limit", in_quotes(format));
        }
        const size_t start = printed_.text.size();
        printed_.text.resize(start + length);
        std::snprintf(&printed_.text[start], length + 1, format.c_str(), values...);
    }

    void convert(const std::string& format, Conversion conversion) {
        const int width = conversion.takes_width ? next_argument<int32_t>() : 0;
        const auto add = [&](auto value) {
            conversion.takes_width ? append(format, width, value) : append(format, value);
        };
        if (conversion.letter == 's') {
            const auto address = next_argument<uint64_t>();
            add(address == 0 ? nullptr : text_at(batch_, lane_, address).c_str());
        } else if (std::string_view("eEfFgGaA").find(conversion.letter) != std::string_view::npos) {
            add(next_argument<double>());
        } else if (conversion.is_long || conversion.letter == 'p') {
            add(next_argument<int64_t>());
        } else {
            add(next_argument<int32_t>());
        }
    }

    Batch& batch_;
    size_t lane_;
    uint64_t arguments_;
    uint64_t offset_ = 0;
    Printed printed_;
};

}  // namespace

std::string text_at(Batch& batch, size_t lane, uint64_t address) {
    std::string text;
    while (const auto letter =
               static_cast<char>(*batch.memory().reach(Space::generic, lane, address++, 1, Access::read))) {
        text += letter;
    }
    return text;
}

Printed print(Batch& batch, size_t lane, uint64_t format_address, uint64_t arguments_address) {
    if (format_address == 0) {
        return {.result = -1};
    }
    return Printer(batch, lane, arguments_address).print(text_at(batch, lane, format_address));
}

}  // namespace assay::model::driver
