#include "jobs/common/shards.hpp"

#include "io/settings.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay {

Shard parse_shard(std::string_view text) {
    const std::vector<std::string_view> parts = split(text, '/');
    if (parts.size() != 2) {
        bad_input("--shard takes K/N, such as 1/4, not {}", in_quotes(text));
    }
    const auto count = static_cast<uint32_t>(parse_count("N of --shard", parts[1], 1, Shard::most));
    return {static_cast<uint32_t>(parse_count("K of --shard", parts[0], 1, count) - 1), count};
}

Json json_of(Shard shard) {
    return {{"number", shard.index + 1}, {"of", shard.count}};
}

Shard read_shard(const JsonField& field) {
    const auto count = static_cast<uint32_t>(field["of"].number(1, Shard::most));
    return {static_cast<uint32_t>(field["number"].number(1, count) - 1), count};
}

void ShardSet::add(const std::string& path, Shard shard, const Json& job) {
    if (paths_.empty()) {
        count_ = shard.count;
        job_ = job;
    } else if (job != job_) {
        const std::string place = Json::diff(job_, job).front().at("path");
        bad_input("{} is of another job than {}: they differ in {}", path, paths_.begin()->second,
                  in_quotes(place.substr(std::min<size_t>(place.size(), 1))));
    } else if (shard.count != count_) {
        bad_input("{} is one of {} parts and {} one of {}, so they may overlap; run all with one N", path, shard.count,
                  paths_.begin()->second, count_);
    }
    if (const auto [known, is_new] = paths_.emplace(shard.index, path); !is_new) {
        bad_input("{} and {} overlap: both are part {}/{}; leave one out", known->second, path, shard.index + 1,
                  count_);
    }
}

std::vector<std::string> ShardSet::paths_in_order() const {
    std::vector<std::string> paths;
    for (uint32_t index = 0; index < count_; ++index) {
        if (!paths_.contains(index)) {
            bad_input("there is a gap, with {} missing; run --shard {}/{}, and name its file too",
                      counted(count_ - paths_.size(), "part"), index + 1, count_);
        }
        paths.push_back(paths_.at(index));
    }
    return paths;
}

}  // namespace assay
