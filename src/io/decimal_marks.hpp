#pragma once

#include <string>
#include <string_view>

namespace assay {

/// Where semicolons separate, 1.000 may be a thousand. Only the file's other numbers can tell.
class DecimalMarks {
public:
    /// Throws an Error once the file has both such a number and a decimal comma.
    void note(std::string_view number);

    /// Throws an Error if it had such a number, and none whose point can only mark decimals.
    void finish() const;

private:
    [[noreturn]] void refuse() const;

    std::string doubtful_;
    bool has_decimal_comma_ = false;
    bool has_decimal_point_ = false;
};

}  // namespace assay
