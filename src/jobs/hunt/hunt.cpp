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
    std::vector<Case> shrunk;
    std::vector<std::string> warnings;
};

class Hunter {
public:
    Hunter(const std::shared_ptr<Device>& device, const Request& request)
        : trial_(device, request.options), report_{request, device->info()} {}

    Report run(const Progress& progress) {
        const Request& request = report_.request;
        const uint128 batches = divide_up(request.programs, programs_a_batch);
        const auto first = static_cast<uint64_t>(batches * request.shard.index / request.shard.count);
        const auto end = static_cast<uint64_t>(batches * (request.shard.index + 1) / request.shard.count);
        const auto programs_before = [&](uint64_t batch) {
            return std::min(batch * programs_a_batch, request.programs) - first * programs_a_batch;
        };
        for (uint64_t start = first; start < end; start += batches_a_round) {
            std::vector<BatchResult> results(std::min(batches_a_round, end - start));
            parallel_for(results.size(), [&](uint64_t task, unsigned) { results[task] = run_batch(start + task); });
            std::ranges::for_each(results, [&](const BatchResult& result) { add(result); });
            if (progress) {
                progress(programs_before(start + results.size()), programs_before(end));
            }
        }
        if (report_.programs == 0) {
            bad_input("no program ran: {}", report_.warnings.empty() ? "this shard has none; use fewer" : report_.warnings.front());
        }
        group_findings();
        return std::move(report_);
    }

private:
    struct Known {
        Case example;
        uint64_t programs = 0;
    };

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

    /// One that the compiler or the device refuses is singled out by halving.
    void run_programs(std::span<const DrawnProgram> programs, BatchResult& result) const {
        std::vector<std::optional<Case>> cases;
        try {
            cases = trial_.run(programs);
        } catch (const Error& error) {
            if (error.kind() == ErrorKind::interrupted) {
                throw;
            }
            if (programs.size() == 1) {
                result.warnings.push_back(fmt::format("'{}' did not run: {}", programs.front().program.text(),
                                                      split(error.what(), '\n').front()));
                return;
            }
            run_programs(programs.first(programs.size() / 2), result);
            return run_programs(programs.subspan(programs.size() / 2), result);
        }
        result.programs += programs.size();
        for (const std::optional<Case>& found : cases) {
            if (found) {
                classify(*found, result);
            }
        }
    }

    void classify(const Case& found, BatchResult& result) const {
        const auto is_in_it = [&](const Known& known) { return found.program.contains(known.example.program); };
        if (const auto known = std::ranges::find_if(known_, is_in_it); known != known_.end()) {
            result.known.push_back(known - known_.begin());
        } else if (std::optional<Case> shrunk = trial_.shrunk(found)) {
            result.shrunk.push_back(std::move(*shrunk));
        } else {
            result.warnings.push_back(
                fmt::format("'{}' differs only in a kernel with other programs, and is not counted", found.program.text()));
        }
    }

    void add(const BatchResult& result) {
        constexpr size_t most_warnings = 20;
        report_.programs += result.programs;
        report_.different += result.known.size() + result.shrunk.size();
        for (const size_t index : result.known) {
            ++known_[index].programs;
        }
        for (const Case& found : result.shrunk) {
            const auto same = std::ranges::find(known_, found.program.form_names(),
                                                [](const Known& known) { return known.example.program.form_names(); });
            ++(same == known_.end() ? known_.emplace_back(Known{found}) : *same).programs;
        }
        for (const std::string& warning : result.warnings) {
            if (report_.warnings.size() < most_warnings) {
                report_.warnings.push_back(warning);
            }
        }
    }

    void group_findings() {
        std::ranges::stable_sort(known_, {}, [](const Known& known) {
            return std::pair(known.example.program.instruction_count(), known.example.program.values.size());
        });
        std::map<std::string, size_t> places;
        for (const auto& [example, programs] : known_) {
            const auto [place, is_new] = places.try_emplace(cause_of(example), report_.findings.size());
            if (is_new) {
                const Probe probe = trial_.compile(example.program);
                const CodeListing listing =
                    language_of(probe.snippet()).list(probe.module(), probe.machine_code(), report_.device, probe.options());
                report_.findings.push_back({example, trial_.result_of(example), listing.text});
            } else {
                report_.findings[place->second].variants.push_back(example);
            }
            report_.findings[place->second].programs += programs;
        }
        std::ranges::stable_sort(report_.findings, std::greater(), &Finding::programs);
    }

    Trial trial_;
    Report report_;
    std::vector<Known> known_;
};

}  // namespace

Report hunt(const std::shared_ptr<Device>& device, const Request& request, const Progress& progress) {
    if (!device->info().compiles() || &platform_of(device->info()) != &usual_platform()) {
        unsupported("a hunt tries NVIDIA's compiler, and {} has none; choose -d model or -d cuda", device->info().id);
    }
    // With no compiler, this says how to get one.
    const Probe unused(device, Snippet("not.b32 d, a"), request.options);
    return Hunter(device, request).run(progress);
}

}  // namespace assay::hunt
