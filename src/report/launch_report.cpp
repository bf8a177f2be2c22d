#include "report/launch_report.hpp"

#include <fmt/format.h>

#include <cstring>

#include "io/json_writer.hpp"
#include "jobs/common/json.hpp"
#include "lang/origin.hpp"
#include "report/table.hpp"
#include "support/sha256.hpp"

namespace assay {
namespace {

std::string first_elements(const LaunchArgument& buffer) {
    constexpr size_t most_shown = 4;
    const ValueType type = buffer.shown_as.value_or(ValueType::u8);
    const size_t width = info(type).bytes();
    std::string text;
    for (size_t at = 0; at < std::min(buffer.bytes.size(), most_shown * width); at += width) {
        uint64_t bits = 0;
        std::memcpy(&bits, &buffer.bytes[at], width);
        text += fmt::format("{}{}", at == 0 ? "" : " ", format_bits(bits, type));
        text += fmt::format(" ({})", format_value(bits, type));
    }
    return text + (buffer.bytes.size() > most_shown * width ? " ..." : "");
}

std::string_view type_name_of(const LaunchArgument& buffer) {
    return buffer.shown_as ? info(*buffer.shown_as).name : "record";
}

}  // namespace

std::string launch_as_text(const LaunchResult& result) {
    TextTable table(2);
    for (const auto& [index, buffer, has_changed] : result.buffers) {
        table.add_row(
            {fmt::format("arg-{}", index),
             fmt::format("{}[{}]", type_name_of(buffer), fmt::join(buffer.layout.value_or(NpyHeader()).shape, ",")),
             has_changed ? first_elements(buffer) : "unchanged"});
    }
    return table.take();
}

std::string launch_as_json(const LaunchResult& result) {
    Json json = {{"schema_version", json_schema_version}, {"kernel", result.kernel}, {"buffers", Json::array()}};
    for (const auto& [index, buffer, has_changed] : result.buffers) {
        json["buffers"].push_back({{"argument", index},
                                   {"type", type_name_of(buffer)},
                                   {"shape", buffer.layout.value_or(NpyHeader()).shape},
                                   {"changed", has_changed},
                                   {"sha256", sha256_hex(as_text(buffer.bytes))}});
    }
    json["receipt"] = json_of(result.receipt);
    return json_text(json) + '\n';
}

}  // namespace assay
