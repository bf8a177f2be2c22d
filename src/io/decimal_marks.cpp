#include "io/decimal_marks.hpp"

#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay {
namespace {

bool may_be_thousands(std::string_view number) {
    number.remove_prefix(number.starts_with('-') || number.starts_with('+') ? 1 : 0);
    const size_t point = number.find('.');
    return point >= 1 && point <= 3 && number.size() == point + 4 && !number.starts_with('0') &&
           number.find_first_not_of("0123456789.") == std::string_view::npos;
}

}  // namespace

void DecimalMarks::note(std::string_view number) {
    if (may_be_thousands(number)) {
        doubtful_ = doubtful_.empty() ? number : doubtful_;
    } else {
        has_decimal_point_ |= number.find('.') != std::string_view::npos;
        has_decimal_comma_ |= number.find(',') != std::string_view::npos;
    }
    if (has_decimal_comma_ && !doubtful_.empty()) {
        refuse();
    }
}

void DecimalMarks::finish() const {
    if (!doubtful_.empty() && !has_decimal_point_) {
        refuse();
    }
}

void DecimalMarks::refuse() const {
    bad_input(
        "beside semicolons, the point in {} may mark decimals or thousands; leave it out, add a fourth decimal, or "
        "separate with commas",
        in_quotes(doubtful_));
}

}  // namespace assay
