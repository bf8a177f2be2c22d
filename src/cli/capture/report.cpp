#include "cli/capture/report.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "capture/settings.hpp"
#include "jobs/common/json.hpp"
#include "report/table.hpp"
#include "support/demangle.hpp"
#include "support/text.hpp"
#include "support/text_reader.hpp"

namespace assay {
namespace {

enum LaunchField { number, grid, group, shared_bytes, in_graph, symbol, launch_fields };

Json launch_as_json(const std::vector<std::string>& fields) {
    const auto parsed = [&](LaunchField field, const char* open = "", const char* close = "") {
        return Json::parse(open + fields[field] + close, nullptr, false);
    };
    return {{"number", parsed(number)},           {"kernel", fields[symbol]},
            {"name", demangle(fields[symbol])},   {"grid", parsed(grid, "[", "]")},
            {"group", parsed(group, "[", "]")},   {"shared_bytes", parsed(shared_bytes)},
            {"in_graph", fields[in_graph] == "1"}};
}

}  // namespace

CaptureLog report_capture(const std::string& log_path, bool as_json, OutputFile& out) {
    constexpr uint64_t rows_per_write = 1024;
    CaptureLog log;
    TextTable table;
    uint64_t launches = 0;
    out.write(as_json ? fmt::format(R"({{"schema_version": {}, "launches": [)", json_schema_version) : "");
    TextReader lines{InputFile(log_path)};
    for (std::string line; lines.next(line);) {
        const auto [kind, fields] = capture::Event::parse(line);
        log.has_started |= kind == capture::Event::Kind::started;
        if (kind == capture::Event::Kind::launch && fields.size() == launch_fields && as_json) {
            out.write((launches++ == 0 ? "\n" : ",\n") + json_text(launch_as_json(fields), -1));
        } else if (kind == capture::Event::Kind::launch && fields.size() == launch_fields) {
            if (launches++ == 0) {
                table.add_row({"launch", "grid", "group", "shared", "kernel"});
            }
            table.add_row({fields[number], fields[grid], fields[group], fields[shared_bytes],
                           demangle(fields[symbol]) + (fields[in_graph] == "1" ? "  (in a graph)" : "")});
            out.write(launches % rows_per_write == 0 ? table.take() : "");
        } else if (kind == capture::Event::Kind::captured && fields.size() == 2) {
            log.captures.push_back(fields[0]);
            log.captured_bytes += whole_number(fields[1]).value_or(0);
        } else if (fields.size() == 1 && std::ranges::count(log.warnings, fields[0]) == 0) {
            log.warnings.push_back(fields[0]);
        }
    }
    out.write(as_json ? fmt::format("\n], \"captures\": {}, \"captured_bytes\": {}, \"warnings\": {}}}\n",
                                    json_text(log.captures, -1), log.captured_bytes, json_text(log.warnings, -1))
                      : table.take());
    out.commit();
    return log;
}

}  // namespace assay
