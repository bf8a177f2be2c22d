#include "jobs/replay/replay.hpp"

#include <algorithm>

#include "jobs/replay/benchmark.hpp"
#include "jobs/replay/output_folder.hpp"
#include "jobs/replay/program.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::replay {
namespace {

std::vector<ChunkHash> hashes_in(std::span<const Chunk> chunks) {
    std::vector<ChunkHash> hashes(chunks.size());
    std::ranges::transform(chunks, hashes.begin(), &Chunk::hash);
    return hashes;
}

class Replayer {
public:
    Replayer(const Fixture& fixture, Stage& stage, const ReplayOptions& options)
        : fixture_(fixture), options_(options) {
        if (!options.output_folder.empty()) {
            output_.emplace(options.output_folder);
        }
        memory_.emplace(fixture, stage);
        programs_.reserve(2);
        for (const std::string& path : {options.module.empty() ? choose_module(fixture, stage.info()) : options.module,
                                        options.benchmark_module}) {
            if (!path.empty()) {
                programs_.emplace_back(fixture, stage, programs_.size(), path, options);
            }
        }
        std::vector<VariableNames> own(programs_.size());
        std::ranges::transform(programs_, own.begin(), &Program::own_variables);
        memory_->find_variables(std::move(own));
        for (Program& program : programs_) {
            program.point_at(*memory_);
        }
        const Program& first = programs_.front();
        report_ = {stage.info(), first.path(), first.sha256(), first.launch().kernel, first.launch().shape};
        report_.relocated = fixture.is_capture ? memory_->relocated() : 0;
        report_.verification = first.verification();
        report_.warnings = fixture.warnings;
        report_.warnings.insert(report_.warnings.end(), first.warnings().begin(), first.warnings().end());
        take_regions(stage);
    }

    ReplayReport run() {
        constexpr unsigned usual_iterations = 32;
        constexpr unsigned runs_for_a_verdict = 2;
        const bool is_benchmark = programs_.size() == 2;
        report_.iterations =
            options_.iterations.value_or(fixture_.is_capture && !is_benchmark ? runs_for_a_verdict : usual_iterations);
        std::ranges::for_each(regions_, [this](size_t region) { memory_->upload(region); });
        if (is_benchmark) {
            report_.samples =
                benchmark(programs_, *memory_, regions_, report_.iterations, options_, report_.device.is_hardware);
        }
        if (fixture_.is_capture) {
            judge(is_benchmark ? runs_for_a_verdict : report_.iterations);
        } else {
            programs_.front().prepare();
            programs_.front().run(is_benchmark ? 1 : report_.iterations);
            for (const size_t region : output_ ? regions_ : std::vector<size_t>()) {
                save(region, [](uint64_t, std::span<const std::byte>) {});
            }
        }
        if (output_ && !is_in_doubt_) {
            output_->commit();
        }
        return std::move(report_);
    }

private:
    void take_regions(const Stage& stage) {
        size_t skipped = 0;
        for (size_t region = 0; region < fixture_.regions.size(); ++region) {
            if (memory_->has(region)) {
                regions_.push_back(region);
            } else if (fixture_.after &&
                       hashes_in(fixture_.after->chunks(region)) != hashes_in(fixture_.before->chunks(region))) {
                unsupported("the launch changed the variable {}, which cannot be reached in {} here",
                            in_quotes(fixture_.regions[region].variable), report_.module);
            } else {
                ++skipped;
            }
        }
        lacks_variables_ = skipped != 0 && !stage.has_real_addresses();
        if (skipped != 0 && !lacks_variables_) {
            report_.warnings.push_back(
                fmt::format("left unset, as {1} lacks them or they hold functions: {0} of the capture",
                            counted(skipped, "variable"), report_.module));
        }
    }

    /// Downloads the region, and writes it to any output folder.
    void save(size_t region, const StagedMemory::Visit& visit) {
        if (!output_) {
            return memory_->download(region, visit);
        }
        OutputFile file(output_->draft_of(fixture_.regions[region]));
        memory_->download(region, [&](uint64_t offset, std::span<const std::byte> block) {
            file.write(as_text(block));
            visit(offset, block);
        });
        file.commit();
    }

    void count_differences(size_t region, uint64_t offset, std::span<const std::byte> found) {
        std::vector<std::byte> expected(found.size());
        fixture_.after->read(region, offset, expected);
        if (report_.differences.empty() || report_.differences.back().region != region) {
            report_.differences.push_back(
                {region, 0, offset + (std::ranges::mismatch(expected, found).in1 - expected.begin())});
        }
        for (size_t index = 0; index < found.size(); ++index) {
            report_.differences.back().bytes += expected[index] != found[index] ? 1 : 0;
        }
    }

    /// The first run is also saved, and compared with the program's.
    std::vector<ChunkHash> take_outputs(size_t region, bool is_first_run) {
        std::vector<ChunkHash> hashes;
        const auto visit = [&](uint64_t start, std::span<const std::byte> block) {
            const std::vector<ChunkHash> found = hash_chunks(block);
            for_each_piece(block, chunk_bytes, [&](size_t offset, std::span<const std::byte> piece) {
                hashes.push_back(found[offset / chunk_bytes]);
                if (is_first_run && fixture_.after &&
                    hashes.back() != fixture_.after->chunks(region)[hashes.size() - 1].hash) {
                    count_differences(region, start + offset, piece);
                }
            });
        };
        is_first_run ? save(region, visit) : memory_->download(region, visit);
        return hashes;
    }

    void judge(unsigned runs) {
        std::map<size_t, std::vector<ChunkHash>> first_outputs;
        for (unsigned run = 0; run < runs; ++run) {
            programs_.front().prepare();
            programs_.front().run();
            for (const size_t region : regions_) {
                const std::vector<ChunkHash> outputs = take_outputs(region, run == 0);
                if (outputs != first_outputs.emplace(region, outputs).first->second &&
                    std::ranges::count(report_.unstable_regions, region) == 0) {
                    report_.unstable_regions.push_back(region);
                }
                if (run + 1 < runs) {
                    restore(region, outputs);
                }
            }
        }
        give_verdict();
        withdraw_if_in_doubt();
    }

    /// A match speaks for itself. A difference may be the replay's own doing.
    void withdraw_if_in_doubt() {
        is_in_doubt_ = report_.verdict == Verdict::differs && (lacks_variables_ || memory_->has_moved_words());
        if (is_in_doubt_) {
            report_.verdict = Verdict::unsupported;
            report_.differences.clear();
            report_.reason = lacks_variables_
                                 ? "the results differ, but a remote device cannot set the module's variables; "
                                   "copy the folder, and replay it there"
                                 : "the results differ, but memory had to move, and words in it that may "
                                   "be data were changed as pointers; "
                                   "the model keeps the program's addresses";
        }
    }

    void restore(size_t region, const std::vector<ChunkHash>& outputs) {
        constexpr size_t chunks_per_block = block_bytes / chunk_bytes;
        const std::span<const Chunk> before = fixture_.before->chunks(region);
        for (size_t chunk = 0; chunk < outputs.size(); ++chunk) {
            if (outputs[chunk] != before[chunk].hash) {
                memory_->upload_block(region, chunk / chunks_per_block * block_bytes);
                chunk = round_up(chunk + 1, chunks_per_block) - 1;
            }
        }
    }

    void give_verdict() {
        if (!report_.unstable_regions.empty()) {
            report_.verdict = Verdict::unstable;
        } else if (fixture_.after) {
            report_.verdict = report_.differences.empty() ? Verdict::matches : Verdict::differs;
        } else if (fixture_.fault) {
            report_.verdict = Verdict::differs;
            report_.reason =
                fmt::format("the kernel ran to its end here, and failed in the program: {}", *fixture_.fault);
        } else {
            report_.verdict = Verdict::unsupported;
            report_.reason =
                "the capture is incomplete: it has no outputs, as the program was stopped or the disk was full";
        }
    }

    const Fixture& fixture_;
    const ReplayOptions& options_;
    std::optional<OutputFolder> output_;
    std::vector<Program> programs_;
    std::optional<StagedMemory> memory_;
    std::vector<size_t> regions_;  // Those that are on the stage.
    bool lacks_variables_ = false;
    bool is_in_doubt_ = false;
    ReplayReport report_;
};

}  // namespace

ReplayReport replay(const Fixture& fixture, Stage& stage, const ReplayOptions& options) {
    return Replayer(fixture, stage, options).run();
}

}  // namespace assay::replay
