#include "report/svg.hpp"

#include <fmt/format.h>

#include "io/json_writer.hpp"

namespace assay {
namespace {

std::string escaped(std::string_view words) {
    // The JSON library replaces the bytes that are not UTF-8, which XML refuses too.
    std::string result;
    for (const char letter : Json::parse(json_text(words)).get<std::string>()) {
        if (letter == '<' || letter == '>' || letter == '&') {
            result += fmt::format("&#{};", static_cast<int>(letter));
        } else {
            result += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
        }
    }
    for (const std::string_view not_a_character : {"\xef\xbf\xbe", "\xef\xbf\xbf"}) {
        for (size_t at = 0; (at = result.find(not_a_character, at)) != std::string::npos;) {
            result.replace(at, not_a_character.size(), " ");
        }
    }
    return result;
}

}  // namespace

void Svg::rectangle(Point corner, Point size, std::string_view fill, std::string_view stroke) {
    body_ += fmt::format(R"(<rect x="{:.5g}" y="{:.5g}" width="{:.5g}" height="{:.5g}" fill="{}" stroke="{}"/>)",
                         corner.x, corner.y + top_, size.x, size.y, fill, stroke);
    body_ += '\n';
}

void Svg::text(Point baseline, std::string_view words, Anchor anchor, bool is_title) {
    constexpr std::string_view anchors[] = {"start", "middle", "end"};
    body_ +=
        fmt::format(R"(<text x="{:.5g}" y="{:.5g}" text-anchor="{}"{}>{}</text>)", baseline.x, baseline.y + top_,
                    anchors[static_cast<size_t>(anchor)], is_title ? R"( font-weight="bold")" : "", escaped(words));
    body_ += '\n';
}

std::string Svg::finish(Point size) const {
    return fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" font-family="sans-serif" font-size="12" shape-rendering="crispEdges">
<rect width="{0}" height="{1}" fill="white"/>
{2}</svg>
)",
        size.x, size.y, body_);
}

}  // namespace assay
