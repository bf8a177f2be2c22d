#include "jobs/recording/record.hpp"

#include <bit>
#include <filesystem>
#include <map>
#include <utility>

#include "jobs/recording/digests.hpp"
#include "support/bits.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"
#include "support/journal.hpp"
#include "support/sha256.hpp"

namespace assay {
namespace {

void record_sample(ProbeRecord& record, const Probe& probe) {
    const Sweep sample = record.spec.sample(probe.snippet());
    Rows kept(probe.snippet().outputs(), std::min(record.spec.kept_rows, sample.size()));
    record.sample_digest = Digester(probe, sample, SweepPath::general).whole(kept);
    for (size_t column = 0; column < kept.columns().size(); ++column) {
        record.kept += as_text(kept.bytes(column));
    }
}

/// Up to 64 ranges, and for a grid 16 phases. Random rows have no neighbours, so narrowing them down tells little.
void record_ranges(ProbeRecord& record, const Probe& probe, const Sweep& sweep) {
    constexpr uint64_t most_ranges = 64;
    constexpr uint64_t phases = 16;
    const uint64_t smallest_range = uint64_t{1} << (sweep.is_random() ? 22 : 15);
    const uint64_t range_rows = std::max(smallest_range, std::bit_ceil(divide_up(sweep.size(), most_ranges)));
    record.phases.resize(sweep.is_random() ? 0 : phases);
    const uint64_t group_rows = probe.snippet().code().is_per_thread ? 1 : probe.options().rows_together();
    record.range_rows = round_up(range_rows / record.cells_per_range(), group_rows) * record.cells_per_range();
    record.ranges.resize(divide_up(sweep.size(), record.range_rows));

    const std::vector<uint64_t> cells = Digester(probe, sweep).cells(0, sweep.size(), record.cell_rows());
    for (size_t cell = 0; cell < cells.size(); ++cell) {
        record.ranges[cell / record.cells_per_range()] += cells[cell];
        if (!record.phases.empty()) {
            record.phases[cell % phases] += cells[cell];
        }
    }
}

Recording::Part keep_share(Suite& suite, Shard shard) {
    std::vector<ProbeSpec> all = std::exchange(suite.probes, {});
    std::string names;
    for (size_t index = 0; index < all.size(); ++index) {
        names.append(all[index].name).append("\n");
        if (index % shard.count == shard.index) {
            suite.probes.push_back(std::move(all[index]));
        }
    }
    return {shard, all.size(), sha256_hex(names)};
}

}  // namespace

ProbeRecord record_probe(const ProbeSpec& spec, const std::shared_ptr<Device>& device, Seconds timeout) {
    constexpr size_t hash_digits = 16;
    try {
        const Probe probe = spec.probe(device, timeout);
        ProbeRecord record{.spec = spec, .code_sha256 = probe.module().sha256().substr(0, hash_digits)};
        record_sample(record, probe);
        if (const Sweep sweep = spec.sweep(probe.snippet()); sweep.size() > spec.sample_rows) {
            record_ranges(record, probe, sweep);
        }
        return record;
    } catch (const Error& error) {
        if (error.kind() == ErrorKind::interrupted) {
            throw;
        }
        return {spec, error.what()};
    }
}

RecordResult record(Suite suite, const std::string& path, bool force, const JobOptions& options,
                    std::optional<Shard> shard) {
    std::error_code ignored;
    if (!force && std::filesystem::exists(path, ignored)) {
        refuse_to_replace(path);
    }
    OutputFile file(path, FileKind::recording, true);
    const std::shared_ptr<Device> device = options.open_device();
    const std::optional<Recording::Part> part = shard ? std::optional(keep_share(suite, *shard)) : std::nullopt;
    RecordResult result{
        {device->info(), ASSAY_VERSION, suite.sha256, std::vector<ProbeRecord>(suite.probes.size()), part}};
    const std::string journal_path = path + ".partial";
    Journal journal(journal_path, encode_header(result.recording, suite.probes.size()), force);

    std::map<std::string, ProbeRecord> finished;
    const std::vector<std::string> none;
    for (const std::string& entry : is_known_by_its_info(device->info()) ? journal.entries() : none) {
        ProbeRecord done =
            at_place([&]() -> const std::string& { return journal_path; }, [&] { return decode_record(entry); });
        finished.emplace(std::string(done.spec.name), std::move(done));
    }
    result.resumed_probes = finished.size();
    for_each_probe(suite.probes.size(), device, options, [&](size_t index, const std::shared_ptr<Device>& own_device) {
        ProbeRecord& slot = result.recording.probes[index];
        if (const auto known = finished.find(suite.probes[index].name); known != finished.end()) {
            slot = std::move(known->second);
        } else {
            slot = record_probe(suite.probes[index], own_device, options.timeout);
            journal.append(encode_record(slot));
        }
    });

    file.write(encode_recording(result.recording));
    file.flush_to_disk();
    force ? file.commit() : file.commit_as_new();
    journal.remove();
    return result;
}

}  // namespace assay
