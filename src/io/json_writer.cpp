#include "io/json_writer.hpp"

#include <fmt/format.h>

#include "support/parallel.hpp"

namespace assay {

std::string json_text(const Json& value, int indent) {
    return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

void write_json_list(OutputFile& file, const Json& head, const std::string& key, size_t count,
                     const std::function<Json(size_t)>& item) {
    constexpr size_t batch_items = 4096;
    const std::string text = json_text(head);
    file.write(fmt::format("{},\n  \"{}\": [", text.substr(0, text.rfind('\n')), key));
    for (size_t first = 0; first < count; first += batch_items) {
        std::vector<std::string> lines(std::min(batch_items, count - first));
        parallel_for(lines.size(), [&](uint64_t line, unsigned) { lines[line] = json_text(item(first + line), -1); });
        file.write(fmt::format("{}\n    {}", first == 0 ? "" : ",", fmt::join(lines, ",\n    ")));
    }
    file.write("\n  ]\n}\n");
    file.commit();
}

}  // namespace assay
