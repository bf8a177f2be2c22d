#include "jobs/recording/check.hpp"

#include <algorithm>
#include <atomic>
#include <map>
#include <numeric>

#include "jobs/common/chunks.hpp"
#include "jobs/common/json.hpp"
#include "jobs/recording/digests.hpp"
#include "number/patterns.hpp"
#include "support/bits.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"
#include "support/journal.hpp"
#include "support/platform.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"

namespace assay {
namespace {

using Verdict = ProbeCheck::Verdict;

constexpr size_t most_examples = 5;

std::vector<uint64_t> inputs_at(const Sweep& sweep, uint64_t row) {
    Rows one(sweep.columns(), 1);
    sweep.fill(row, one);
    return one.row(0);
}

class ProbeChecker {
public:
    ProbeChecker(const ProbeRecord& record, Probe probe, const CheckOptions& options, ProbeCheck& result)
        : record_(record),
          probe_(std::move(probe)),
          sweep_(record.spec.sweep(probe_.snippet())),
          options_(options),
          result_(result) {}

    void run() {
        const bool needs_ranges = sweep_.size() > record_.spec.sample_rows;
        if (record_.ranges.size() !=
            (needs_ranges ? divide_up(sweep_.size(), std::max<uint64_t>(record_.range_rows, 1)) : 0)) {
            bad_input("the recording's ranges do not cover the probe's inputs");
        }
        result_.input_columns = probe_.snippet().inputs();
        result_.output_columns = probe_.snippet().outputs();
        check_sample();
        check_ranges();
        result_.is_exhaustive = result_.is_complete && sweep_.is_exhaustive() &&
                                probe_.snippet().code().is_per_thread && record_.spec.ranges.empty() &&
                                record_.spec.values.empty();
    }

private:
    [[nodiscard]] Rows kept_rows(uint64_t count) const {
        Rows rows(result_.output_columns, count);
        if (record_.kept.size() != count * row_bytes(rows.columns())) {
            bad_input("the recording's rows do not fit the probe's outputs");
        }
        std::string_view rest = record_.kept;
        for (size_t column = 0; column < rows.columns().size(); ++column) {
            rest.remove_prefix(
                rest.copy(reinterpret_cast<char*>(rows.bytes(column).data()), rows.bytes(column).size()));
        }
        return rows;
    }

    void add_examples(const Sweep& sweep, uint64_t first, const Rows& recorded, const Rows& found) {
        for (size_t row = 0; row < recorded.size() && result_.examples.size() < most_examples; ++row) {
            if (recorded.row(row) != found.row(row)) {
                result_.examples.push_back({inputs_at(sweep, first + row), recorded.row(row), found.row(row)});
            }
        }
    }

    void check_sample() {
        const Sweep sample = record_.spec.sample(probe_.snippet());
        const Rows recorded = kept_rows(std::min(record_.spec.kept_rows, sample.size()));
        Rows found(recorded.columns(), recorded.size());
        const uint64_t digest = Digester(probe_, sample, SweepPath::general).whole(found);
        add_examples(sample, 0, recorded, found);
        result_.rows = sample.size();
        if (digest != record_.sample_digest || !result_.examples.empty()) {
            result_.verdict = Verdict::different;
            result_.message = fmt::format("the sample of {} differs", counted(sample.size(), "row"));
            narrow_with_reference(sample, 0, sample.size(), sample.size(), record_.sample_digest);
        }
    }

    [[nodiscard]] std::vector<size_t> chosen_ranges() const {
        std::vector<size_t> ranges(record_.ranges.size());
        std::iota(ranges.begin(), ranges.end(), 0);
        const auto salt = static_cast<uint32_t>(record_.sample_digest ^ options_.seed ^ options_.seed >> 32);
        std::ranges::sort(ranges, {}, [salt](size_t range) { return mix(mix(salt) + range); });
        ranges.resize(std::min<uint64_t>(ranges.size(), options_.ranges.value_or(UINT64_MAX)));
        std::ranges::sort(ranges);
        return ranges;
    }

    [[nodiscard]] uint64_t end_of(size_t range) const {
        return std::min(sweep_.size(), (range + 1) * record_.range_rows);
    }

    void check_ranges() {
        const std::vector<size_t> chosen = chosen_ranges();
        result_.is_complete = chosen.size() == record_.ranges.size();
        if (chosen.empty()) {
            return;
        }
        Digester digester(probe_, sweep_);
        std::vector<uint64_t> phases(record_.cells_per_range());
        std::vector<size_t> differing;
        for (const size_t range : chosen) {
            const std::vector<uint64_t> cells =
                digester.cells(range * record_.range_rows, end_of(range), record_.cell_rows());
            std::transform(cells.begin(), cells.end(), phases.begin(), phases.begin(), std::plus());
            result_.rows += end_of(range) - range * record_.range_rows;
            if (std::accumulate(cells.begin(), cells.end(), uint64_t{0}) != record_.ranges[range]) {
                differing.push_back(range);
            }
        }
        result_.rows = result_.is_complete ? sweep_.size() : result_.rows;
        if (differing.empty()) {
            return;
        }
        result_.verdict = Verdict::different;
        result_.message = fmt::format("{} of {} differ", differing.size(), counted(chosen.size(), "range"));
        for (const size_t range : differing) {
            add_spans(range, phases);
        }
        const size_t first = differing.front();
        narrow_with_reference(sweep_, first * record_.range_rows, end_of(first), record_.cell_rows(),
                              record_.ranges[first]);
    }

    /// A cell is cleared by a phase that agrees, which is known only if every range was run.
    void add_spans(size_t range, const std::vector<uint64_t>& phases) {
        const bool phases_tell = result_.is_complete && !record_.phases.empty() && phases != record_.phases;
        for (size_t cell = 0; cell < phases.size(); ++cell) {
            const uint64_t first = range * record_.range_rows + cell * record_.cell_rows();
            if (first >= sweep_.size() || (phases_tell && phases[cell] == record_.phases[cell])) {
                continue;
            }
            if (result_.spans.empty() || result_.spans.back().last + 1 != first) {
                result_.spans.push_back({.first = first, .first_inputs = inputs_at(sweep_, first)});
            }
            result_.spans.back().last = std::min(sweep_.size(), first + record_.cell_rows()) - 1;
            result_.spans.back().last_inputs = inputs_at(sweep_, result_.spans.back().last);
        }
    }

    void narrow_with_reference(const Sweep& sweep, uint64_t first, uint64_t end, uint64_t cell_rows,
                               uint64_t recorded) {
        if (!options_.reference || !result_.examples.empty()) {
            return;
        }
        try {
            const Probe reference = record_.spec.probe(options_.reference, probe_.options().timeout);
            Digester theirs(reference, sweep, SweepPath::general);
            const std::vector<uint64_t> cells = theirs.cells(first, end, cell_rows);
            if (std::accumulate(cells.begin(), cells.end(), uint64_t{0}) != recorded) {
                return;
            }
            Digester ours(probe_, sweep, SweepPath::general);
            const size_t cell = std::ranges::mismatch(cells, ours.cells(first, end, cell_rows)).in1 - cells.begin();
            const uint64_t stop = std::min(end, first + (cell + 1) * cell_rows);
            for (uint64_t row = first + cell * cell_rows; row < stop && result_.examples.size() < most_examples;) {
                const Rows expected = theirs.one_launch(row, stop);
                const Rows found = ours.one_launch(row, row + expected.size());
                if (!std::ranges::equal(expected.storage(), found.storage())) {
                    add_examples(sweep, row, expected, found);
                }
                row += expected.size();
            }
        } catch (const Error& error) {
            if (error.kind() == ErrorKind::interrupted) {
                throw;
            }
        }
    }

    const ProbeRecord& record_;
    Probe probe_;
    Sweep sweep_;
    const CheckOptions& options_;
    ProbeCheck& result_;
};

bool has_other_compiler(const Recording& recording, const DeviceInfo& device) {
    const auto is_compiled = [](const ProbeRecord& record) { return record.spec.language().traits.is_compiled; };
    return !platform_of(recording.device).compile_alike(recording.device, device) &&
           std::ranges::any_of(recording.probes, is_compiled);
}

/// A model's answers change with the program, so the state of a check is tied to that too.
std::string state_header(const DeviceInfo& device, const CheckOptions& options) {
    constexpr size_t largest_program = size_t{1} << 30;
    return json_text({{"format", "assay-check-state"},
                      {"device", json_of(device)},
                      {"program_sha256", sha256_hex(InputFile(running_executable()).read_rest(largest_program))},
                      {"ranges", options.ranges.value_or(UINT64_MAX)},
                      {"seed", options.seed}},
                     -1);
}

}  // namespace

ProbeCheck check_probe(const ProbeRecord& record, const std::shared_ptr<Device>& device, const CheckOptions& options,
                       Seconds timeout) {
    ProbeCheck result{record.spec.name};
    if (record.error) {
        return {record.spec.name, Verdict::not_recorded, *record.error};
    }
    try {
        ProbeChecker(record, record.spec.probe(device, timeout), options, result).run();
    } catch (const Error& error) {
        if (error.kind() == ErrorKind::interrupted) {
            throw;
        }
        return {record.spec.name, error.kind() == ErrorKind::unsupported ? Verdict::unsupported : Verdict::faulted,
                error.what()};
    }
    return result;
}

size_t CheckReport::count(Verdict verdict) const {
    return std::ranges::count(probes, verdict, &ProbeCheck::verdict);
}

CheckReport check(const Recording& recording, const CheckOptions& options, const JobOptions& job,
                  const std::string& state_path, bool force) {
    const std::shared_ptr<Device> device = job.open_device();
    CheckReport report{recording.device, device->info(), std::vector<ProbeCheck>(recording.probes.size())};
    if (has_other_compiler(recording, device->info())) {
        report.warnings.push_back(
            fmt::format("the recording's compiler is {}, and the one in use is {}; a difference may come from that",
                        recording.device.compiler, device->info().compiler));
    }
    std::optional<Journal> journal;
    std::map<std::string, ProbeCheck> passed;  // By the hash of the record.
    if (!state_path.empty()) {
        for (const std::string& entry :
             journal.emplace(state_path, state_header(device->info(), options), force).entries()) {
            if (const std::vector<std::string_view> fields = words(entry); fields.size() == 3) {
                passed[std::string(fields[0])] = {
                    .was_skipped = true, .is_complete = fields[1] == "true", .is_exhaustive = fields[2] == "true"};
            }
        }
    }
    std::atomic<size_t> resumed = 0;
    for_each_probe(recording.probes.size(), device, job, [&](size_t index, const std::shared_ptr<Device>& own_device) {
        const ProbeRecord& record = recording.probes[index];
        const std::string key = journal ? sha256_hex(encode_record(record)) : "";
        ProbeCheck& result = report.probes[index];
        if (const auto known = passed.find(key); known != passed.end()) {
            result = known->second;
            result.name = record.spec.name;
            ++resumed;
            return;
        }
        result = check_probe(record, own_device, options, job.timeout);
        if (journal && result.verdict == Verdict::same && is_known_by_its_info(device->info())) {
            journal->append(fmt::format("{} {} {}", key, result.is_complete, result.is_exhaustive));
        }
    });
    report.resumed_probes = resumed;
    return report;
}

}  // namespace assay
