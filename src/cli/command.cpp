#include "cli/command.hpp"

#include "assay/value_type.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::cli {

uint64_t parse_count(std::string_view flag, std::string_view text, uint64_t lowest, uint64_t highest) {
    try {
        const std::string number = text.starts_with("2^") ? fmt::format("0x1p{}", text.substr(2)) : std::string(text);
        if (const uint64_t value = parse_value(number, ValueType::u64); value >= lowest && value <= highest) {
            return value;
        }
    } catch (const Error&) {
        // The message below says more.
    }
    bad_input("{} takes a whole number from {} to the limit of {}, not {}", flag, lowest, with_commas(highest),
              in_quotes(text));
}

std::string choose_format(const std::string& asked, const std::string& path, const std::vector<std::string>& known) {
    if (!asked.empty()) {
        return asked;
    }
    for (const std::string& format : known) {
        if (lower_case(path).ends_with("." + format)) {
            return format;
        }
    }
    return "table";
}

}  // namespace assay::cli
