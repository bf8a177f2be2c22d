#include "jobs/hunt/hunt.hpp"

#include <algorithm>
#include <map>

#include "jobs/hunt/cause.hpp"
#include "jobs/hunt/trial.hpp"
#include "lang/language.hpp"
#include "support/bits.hpp"
#include "support/fail.hpp"
#include "support/interrupt.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

namespace assay::hunt {
namespace {

/// So many share a kernel, as starting the compiler takes longer than a program does.
constexpr uint64_t programs_a_batch = 32;

/// A batch knows the findings of the rounds before its own.
constexpr uint64_t batches_a_round = 32;

struct BatchResult {
    uint64_t programs = 0;
    std::vector<size_t> known;  ///< For each program that has a known fault in it, which.
    std::vector<Finding> shrunk;
    std::vector<std::string> only_in_company;
    std::vector<std::string> warnings;
};

class Hunter {
public:
    Hunter(const std::shared_ptr<Device>& device, const std::shared_ptr<Device>& as_written, const Request& request)
        : trial_(device, as_written, request.options), report_{request, device->info()} {}

    Report run(const Progress& progress) {
        const Request& request = report_.request;
        const uint128 batches = divide_up(request.programs, programs_a_batch);
        const auto first = static_cast<uint64_t>(batches * request.shard.index / request.shard.count);
        const auto end = static_cast<uint64_t>(batches * (request.shard.index + 1) / request.shard.count);
        const auto programs_before = [&](uint64_t batch) {
            return std::min(batch * programs_a_batch, request.programs) - first * programs_a_batch;
        };
        try {
            for (uint64_t start = first; start < end; start += batches_a_round) {
                run_round(start, std::min(batches_a_round, end - start));
                if (progress) {
                    progress(programs_before(std::min(start + batches_a_round, end)), programs_before(end));
                }
            }
        } catch (const Error& error) {
            report_.was_interrupted = error.kind() == ErrorKind::interrupted;
            if (!report_.was_interrupted || report_.programs == 0) {
                throw;
            }
        }
        if (report_.programs == 0) {
            bad_input("no program ran: {}",
                      report_.warnings.empty() ? "this shard has none; use fewer" : report_.warnings.front());
        }
        group_findings();
        return std::move(report_);
    }

private:
    void run_round(uint64_t first, uint64_t batches) {
        std::vector<BatchResult> results(batches);
        parallel_for(batches, [&](uint64_t task, unsigned) { results[task] = run_batch(first + task); });
        check_interrupt();  // Ctrl-C also ends the compiler, which must not pass for a refusal.
        std::ranges::for_each(results, [&](const BatchResult& result) { add(result); });
    }

    [[nodiscard]] BatchResult run_batch(uint64_t batch) const {
        check_interrupt();
        const Request& request = report_.request;
        std::vector<DrawnProgram> programs;
        for (uint64_t number = batch * programs_a_batch;
             number < std::min(request.programs, (batch + 1) * programs_a_batch); ++number) {
            programs.push_back(draw_program(request.seed, number));
        }
        BatchResult result;
        run_programs(programs, result);
        return result;
    }

    /// If the compiler or the device fails on them together, each is tried alone.
    void run_programs(std::span<const DrawnProgram> programs, BatchResult& result) const {
        try {
            BatchResult more = result;
            for (const std::optional<Case>& found : trial_.run(programs)) {
                if (found) {
                    classify(*found, more);
                }
            }
            more.programs += programs.size();
            result = std::move(more);
        } catch (const Error& error) {
            if (error.kind() == ErrorKind::interrupted) {
                throw;
            }
            if (programs.size() == 1) {
                result.warnings.push_back(fmt::format("'{}' or a part of it did not run: {}",
                                                      programs.front().program.text(),
                                                      split(error.what(), '\n').front()));
                return;
            }
            for (const DrawnProgram& program : programs) {
                run_programs({&program, 1}, result);
            }
        }
    }

    void classify(const Case& found, BatchResult& result) const {
        const auto is_in_it = [&](const Finding& known) { return found.program.contains(known.example.program); };
        if (const auto known = std::ranges::find_if(known_, is_in_it); known != known_.end()) {
            result.known.push_back(known - known_.begin());
        } else if (std::optional<Case> shrunk = trial_.shrunk(found)) {
            result.shrunk.push_back(described(std::move(*shrunk)));
        } else {
            result.only_in_company.push_back(found.program.text());
        }
    }

    [[nodiscard]] Finding described(Case example) const {
        const Probe probe = trial_.compile(example.program);
        const uint64_t result = probe.run(example.inputs()).get(0, 0);
        return {std::move(example), result,
                language_of(probe.snippet())
                    .list(probe.module(), probe.machine_code(), report_.device, probe.options())
                    .text};
    }

    void add(const BatchResult& result) {
        constexpr size_t most_warnings = 20;
        report_.programs += result.programs;
        report_.different += result.known.size() + result.shrunk.size();
        for (const size_t index : result.known) {
            ++known_[index].programs;
        }
        for (const Finding& found : result.shrunk) {
            const auto same = std::ranges::find(known_, found.example.program.form_names(), [](const Finding& known) {
                return known.example.program.form_names();
            });
            ++(same == known_.end() ? known_.emplace_back(found) : *same).programs;
        }
        std::ranges::copy(result.only_in_company, std::back_inserter(report_.only_in_company));
        for (const std::string& warning : result.warnings) {
            if (report_.warnings.size() < most_warnings) {
                report_.warnings.push_back(warning);
            }
        }
    }

    void group_findings() {
        std::ranges::stable_sort(known_, {}, [](const Finding& known) {
            return std::pair(known.example.program.instruction_count(), known.example.program.values.size());
        });
        std::map<std::string, size_t> places;
        for (const Finding& known : known_) {
            if (const auto [place, is_new] = places.try_emplace(cause_of(known.example), report_.findings.size());
                is_new) {
                report_.findings.push_back(known);
            } else {
                report_.findings[place->second].variants.push_back(known.example);
                report_.findings[place->second].programs += known.programs;
            }
        }
        std::ranges::stable_sort(report_.findings, std::greater(), &Finding::programs);
    }

    Trial trial_;
    Report report_;
    std::vector<Finding> known_;  // One for each sequence of instructions.
};

}  // namespace

Report hunt(const std::shared_ptr<Device>& device, const std::shared_ptr<Device>& as_written, const Request& request,
            const Progress& progress) {
    return Hunter(device, as_written, request).run(progress);
}

}  // namespace assay::hunt
