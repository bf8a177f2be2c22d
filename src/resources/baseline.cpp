#include "resources/baseline.hpp"

#include <algorithm>

#include "resources/gate.hpp"
#include "resources/kernel_json.hpp"
#include "support/fail.hpp"
#include "support/pattern.hpp"
#include "support/text.hpp"

namespace assay::resources {
namespace {

constexpr std::string_view format_name = "assay-baseline";
constexpr int format_version = 1;

Exception read_exception(const JsonField& entry) {
    // A key with a slip in it would widen the exception.
    for (const std::string& key : entry.keys()) {
        if (key != "kernel" && key != "reason" && key != "target" && key != "metrics") {
            entry[key].fail("is none of kernel, reason, target and metrics");
        }
    }
    for (const char* key : {"kernel", "reason"}) {
        if (trim(entry[key].text()).empty()) {
            entry[key].fail("must not be empty");
        }
    }
    Exception exception{entry["kernel"].text(), entry["reason"].text()};
    try {
        const KernelPattern pattern(exception.kernel_pattern);
    } catch (const Error& error) {
        entry["kernel"].fail(fmt::format("is wrong: {}", error.what()));
    }
    if (const std::optional<JsonField> target = entry.find("target")) {
        exception.target = target->text();
    }
    if (const std::optional<JsonField> metrics = entry.find("metrics")) {
        const std::vector<std::string_view> known = metric_names();
        for (const JsonField& metric : metrics->items()) {
            if (std::ranges::count(known, metric.text()) == 0) {
                metric.fail(fmt::format("is none of {}", fmt::join(known, ", ")));
            }
            exception.metrics.push_back(metric.text());
        }
        if (exception.metrics.empty()) {
            metrics->fail("must name one; leave it out to allow all");
        }
    }
    return exception;
}

}  // namespace

Baseline empty_baseline() {
    return {.head = {{"format", format_name}, {"version", format_version}, {"exceptions", Json::array()}}};
}

Baseline read_baseline(const std::string& path) {
    Json json = read_json(path, largest_json_bytes);
    const JsonField file(json, path);
    file.require_format(format_name, format_version);
    Baseline baseline;
    for (const JsonField& entry : file["kernels"].items()) {
        baseline.kernels.push_back(read_kernel(entry));
    }
    for (const JsonField& entry : file["exceptions"].items()) {
        baseline.exceptions.push_back(read_exception(entry));
    }
    json.erase("kernels");
    baseline.head = std::move(json);
    return baseline;
}

void write_baseline(const std::string& path, const Json& head, std::vector<Kernel> kernels) {
    std::ranges::stable_sort(kernels, {},
                             [](const Kernel& kernel) { return std::tie(kernel.name, kernel.target, kernel.file); });
    release_input(path);
    OutputFile file(path, FileKind::baseline, true);
    write_json_list(file, head, "kernels", kernels.size(),
                    [&](size_t index) { return stored_json_of(kernels[index]); });
}

}  // namespace assay::resources
