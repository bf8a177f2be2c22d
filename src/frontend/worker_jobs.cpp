#include "frontend/worker_jobs.hpp"

#include <algorithm>
#include <iterator>
#include <optional>

#include "frontend/replay_options.hpp"
#include "frontend/snippet_options.hpp"
#include "io/json_writer.hpp"
#include "jobs/diff/supervised_comparison.hpp"
#include "report/diff_parts.hpp"
#include "report/replay_report.hpp"
#include "support/fail.hpp"
#include "support/process.hpp"
#include "support/worker_program.hpp"

namespace assay::frontend {
namespace {

// Paths need not be UTF-8, so messages are MessagePack, which passes a text's bytes as they are.

constexpr size_t largest_message_bytes = size_t{1} << 30;

std::string packed(const Json& message) {
    std::string bytes;
    Json::to_msgpack(message, bytes);
    return bytes;
}

Json packed_keywords(const Keywords& keywords) {
    Json list = Json::array();
    for (const auto& [name, value] : keywords) {
        list.push_back(Json::array({name, value ? Json(*value) : Json()}));
    }
    return list;
}

Keywords unpacked_keywords(const Json& list) {
    Keywords keywords;
    for (const Json& pair : list) {
        keywords.emplace_back(pair.at(0),
                              pair.at(1).is_null() ? std::nullopt : std::optional(pair.at(1).get<std::string>()));
    }
    return keywords;
}

Json ask_worker(const Json& request) {
    const TemporaryFile reply_file("");
    const ProcessResult ended =
        run_process({worker_program(), std::string(job_argument), reply_file.path()}, packed(request));
    const Json reply = Json::from_msgpack(InputFile(reply_file.path()).read_rest(largest_message_bytes), true, false);
    if (reply.is_discarded()) {
        fault("the worker process {}", describe_end(ended.status));
    }
    if (reply.contains("error")) {
        throw Error(reply.at("kind").get<ErrorKind>(), reply.at("error").get<std::string>());
    }
    return reply;
}

replay::ReplayRequest replay_request_of(const Keywords& keywords) {
    ReplayArguments arguments;
    set_options(arguments.options(), keywords);
    return arguments.finished_request();
}

ReplayAnswer replay_here(const replay::ReplayRequest& request) {
    const FileLedger ledger;
    ReplayAnswer answer;
    Json replays = Json::array();
    const auto on_report = [&](const replay::Fixture& fixture, const replay::ReplayReport& report) {
        replays.push_back(replay_as_json(fixture, report));
        std::ranges::move(all_warnings(report), std::back_inserter(answer.warnings));
    };
    const auto on_refusal = [&](const std::string& folder, const Error& reason) {
        replays.push_back(replay::refusal_as_json(folder, reason));
    };
    replay_all(request, {on_report, on_refusal});
    answer.json = json_text(replay::replays_as_json(std::move(replays)));
    return answer;
}

int answer_job(const Json& job, const std::string& reply_path) {
    const Keywords keywords = unpacked_keywords(job.at("keywords"));
    if (!job.contains("snippet")) {
        const ReplayAnswer answer = replay_here(replay_request_of(keywords));
        write_file(reply_path, packed({{"json", answer.json}, {"warnings", answer.warnings}}));
        return 0;
    }
    DiffRequest request{.a = {.source = {job.at("snippet")}}, .inputs = {.assignments = job.at("assignments")}};
    request.is_host_side_a = job.at("is_side_a");
    bool unused = false;
    set_options(diff_options(request, unused, unused), keywords);
    return compare_supervised(request, [&](const RunComparison& compare) {
        write_file(reply_path, packed({{"json", json_text(part_as_json(compare({}), request.options))}}));
        return 0;
    });
}

}  // namespace

ReplayAnswer replay_for_program(const Keywords& keywords) {
    if (const replay::ReplayRequest request = replay_request_of(keywords); !may_use_gpu(request)) {
        return replay_here(request);
    }
    const Json reply = ask_worker({{"keywords", packed_keywords(keywords)}});
    return {reply.at("json"), reply.at("warnings")};
}

DiffDocument diff_with_host_for_program(const std::string& snippet, const std::vector<std::string>& assignments,
                                        const Keywords& keywords, HostSide side) {
    const Json reply = ask_worker({{"snippet", snippet},
                                   {"is_side_a", side == HostSide::a},
                                   {"assignments", assignments},
                                   {"keywords", packed_keywords(keywords)}});
    const TemporaryFile only_part(reply.at("json").get<std::string>());
    return merge_diff_parts({only_part.path()});
}

int serve_job(const std::string& reply_path) {
    try {
        return answer_job(Json::from_msgpack(InputFile("-").read_rest(largest_message_bytes)), reply_path);
    } catch (const Error& error) {
        write_file(reply_path, packed({{"error", error.what()}, {"kind", error.kind()}}));
        return 0;
    }
}

}  // namespace assay::frontend
