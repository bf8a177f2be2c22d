#pragma once

#include "assay/diff.hpp"
#include "io/json_reader.hpp"

namespace assay {

/// K/N, with K from 1.
Shard parse_shard(std::string_view text);

Json json_of(Shard shard);
Shard read_shard(const JsonField& field);

/// Checks that files are the parts of one job.
class ShardSet {  // NOLINT(bugprone-exception-escape): the JSON library allocates as it destroys.
public:
    /// `job` is an object of what they must have alike. Throws an Error for another job, or a part that is there.
    void add(const std::string& path, Shard shard, const Json& job);

    /// Throws an Error if one is missing.
    [[nodiscard]] std::vector<std::string> paths_in_order() const;

private:
    std::map<uint32_t, std::string> paths_;
    uint32_t count_ = 0;
    Json job_;
};

}  // namespace assay
