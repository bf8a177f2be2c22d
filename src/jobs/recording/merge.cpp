#include "jobs/recording/merge.hpp"

#include "jobs/common/json.hpp"
#include "jobs/common/shards.hpp"
#include "support/fail.hpp"

namespace assay {

Recording merge_recordings(const std::vector<std::string>& paths) {
    ShardSet shards;
    std::map<std::string, Recording> parts;
    for (const std::string& path : paths) {
        const Recording& part = parts[path] = read_recording(path);
        if (!part.part) {
            bad_input("{} is a whole recording; make parts with record --shard K/N", path);
        }
        Json job = json_of(part.device);
        job.erase("device");  // Cards of one kind have other numbers.
        job.update({{"assay_version", part.assay_version},
                    {"suite_sha256", part.suite_sha256},
                    {"probes", part.part->all_probes},
                    {"selection", part.part->names_sha256}});
        shards.add(path, part.part->shard, job);
    }
    const std::vector<std::string> ordered = shards.paths_in_order();
    const Recording& first = parts.at(ordered.front());
    Recording whole{first.device, first.assay_version, first.suite_sha256};
    for (size_t index = 0; index < first.part->all_probes; ++index) {
        const std::string& path = ordered[index % ordered.size()];
        if (index / ordered.size() >= parts.at(path).probes.size()) {
            bad_input("{} lacks some of its probes; record it again", path);
        }
        whole.probes.push_back(std::move(parts.at(path).probes[index / ordered.size()]));
    }
    return whole;
}

}  // namespace assay
