#pragma once

#include <string>
#include <string_view>

namespace assay {

/// Of a line of text in a plot.
constexpr double line_height = 18;

/// Draws in pixels from the top left, on white. Users' text stays text.
class Svg {
public:
    enum class Anchor { start, middle, end };

    struct Point {
        double x = 0;
        double y = 0;
    };

    void rectangle(Point corner, Point size, std::string_view fill, std::string_view stroke = "none");
    void text(Point baseline, std::string_view words, Anchor anchor = Anchor::start, bool is_title = false);

    /// All that is drawn from now on is that much lower.
    void move_down(double pixels) { top_ += pixels; }

    [[nodiscard]] std::string finish(Point size) const;

private:
    std::string body_;
    double top_ = 0;
};

}  // namespace assay
