// Starts the waves of a launch, and runs neighbours together for as long as they are at one instruction.

#include <algorithm>
#include <utility>

#include "model/rdna/program.hpp"
#include "model/recipe.hpp"
#include "runtime/launch.hpp"
#include "support/fail.hpp"
#include "support/interrupt.hpp"

namespace assay::model::rdna {
namespace {

using Clock = std::chrono::steady_clock;

Mode first_mode(const amdgpu::Descriptor& descriptor, unsigned generation) {
    const auto bit = [&](unsigned number) { return bit_field(descriptor.compute_pgm_rsrc1, number, 1); };
    const uint32_t dx10_clamp = generation >= 12 ? 1 : bit(21);
    const uint32_t ieee = generation >= 12 ? 1 : bit(23);
    return {bit_field(descriptor.compute_pgm_rsrc1, 12, 8) | dx10_clamp << Mode::dx10_clamp_bit |
            ieee << Mode::ieee_bit | bit(26) << Mode::fp16_overflow_bit};
}

/// What all the batches of a launch share.
class Launcher {
public:
    Launcher(const Program& program, const Dispatch& dispatch, const Regions& memory)
        : program_(program),
          dispatch_(dispatch),
          memory_(memory),
          group_{dispatch.packet.group[0], dispatch.packet.group[1], dispatch.packet.group[2]},
          grid_{dispatch.packet.threads[0] / group_.x, dispatch.packet.threads[1] / group_.y,
                dispatch.packet.threads[2] / group_.z} {
        constexpr size_t usual_lanes = 2048;
        const size_t group_lanes = waves_per_group_ * wave_size_;
        groups_per_batch_ = std::clamp<uint64_t>(usual_lanes / group_lanes, 1, grid_.count());
        lay_out_scalars();
        lay_out_threads();
    }

    void run() const {
        // The largest Radeon has 96 compute units, each for 32 waves.
        constexpr uint64_t resident_waves = 96 * 32;
        const size_t waves = groups_per_batch_ * waves_per_group_;
        const size_t lane_bytes =
            program_.vector_registers().count() * sizeof(uint32_t) + dispatch_.packet.private_bytes;
        run_grid(
            {.batches = divide_up(grid_.count(), groups_per_batch_),
             .resident_batches = divide_up(resident_waves, waves),
             .bytes_per_batch = waves * wave_size_ * lane_bytes + groups_per_batch_ * dispatch_.packet.lds_bytes,
             .start = start_,
             .timeout = dispatch_.timeout,
             .take_machine = [this] { return std::make_unique<Machine>(*this, std::exchange(spare_, {})); },
             .keep_machine =
                 [](std::unique_ptr<BatchMachine> done) { spare_ = std::move(static_cast<Machine&>(*done).batch); }});
    }

private:
    struct Machine final : BatchMachine {
        Machine(const Launcher& owner, Batch memory) : launcher(owner), batch(std::move(memory)) {
            owner.make_room(batch);
        }

        void start(uint64_t number) override { launcher.start(batch, number * launcher.groups_per_batch_); }
        Pause resume() override { return launcher.resume(batch); }

        const Launcher& launcher;
        Batch batch;
    };

    /// The user registers come in the order of the descriptor's properties. The model leaves some at 0.
    void lay_out_scalars() {
        const std::pair<unsigned, uint64_t> sizes_and_values[] = {
            {4, 0}, {2, dispatch_.packet_address},      {2, 0}, {2, dispatch_.packet.arguments}, {2, 0},
            {2, 0}, {1, dispatch_.packet.private_bytes}};
        unsigned next = 0;
        for (unsigned property = 0; property < std::size(sizes_and_values); ++property) {
            if (const auto [size, value] = sizes_and_values[property];
                bit_field(dispatch_.descriptor.properties, property, 1) != 0) {
                first_scalars_[next] = static_cast<uint32_t>(value);
                first_scalars_[next + 1] = static_cast<uint32_t>(value >> 32);
                next += size;
            }
        }
        first_scalars_[scalar::shared_base + 1] = shared_window >> 32;
        first_scalars_[scalar::private_base + 1] = private_window >> 32;
        for (unsigned number = 0; number < scalar::count; ++number) {
            const bool is_implicit =
                number == scalar::vcc || number == scalar::vcc + 1 || number == scalar::m0 || number == scalar::scc;
            if (is_implicit || program_.scalar_registers()[number]) {
                used_scalars_.push_back(number);
            }
        }
    }

    /// From gfx11 on, v0 has all three of a thread's numbers, in 10 bits each.
    void lay_out_threads() {
        const bool are_packed = program_.target().generation >= 11;
        for (std::vector<uint32_t>& numbers : thread_numbers_) {
            numbers.resize(groups_per_batch_ * waves_per_group_ * wave_size_);
        }
        for (uint32_t thread = 0; thread < group_.count(); ++thread) {
            const uint32_t numbers[] = {thread % group_.x, thread / group_.x % group_.y, thread / group_.x / group_.y};
            for (unsigned axis = 0; axis < 3; ++axis) {
                thread_numbers_[are_packed ? 0 : axis][thread] |= numbers[axis] << (are_packed ? 10 * axis : 0);
            }
        }
        const size_t group_lanes = waves_per_group_ * wave_size_;
        for (std::vector<uint32_t>& numbers : thread_numbers_) {
            for (size_t group = 1; group < groups_per_batch_; ++group) {
                std::copy_n(numbers.begin(), group_lanes, numbers.begin() + group * group_lanes);
            }
        }
        for (size_t wave = 0; wave < groups_per_batch_ * waves_per_group_; ++wave) {
            first_masks_.push_back(
                low_bits(std::min<uint64_t>(group_.count() - wave % waves_per_group_ * wave_size_, wave_size_)));
        }
    }

    void make_room(Batch& batch) const {
        constexpr size_t against_aliasing = 16;
        size_t registers = program_.vector_registers().size();
        while (registers > 3 && !program_.vector_registers()[registers - 1]) {
            --registers;
        }
        batch.memory = &memory_;
        batch.wave_size = wave_size_;
        batch.waves_per_group = waves_per_group_;
        batch.wave_stride = groups_per_batch_ * waves_per_group_;
        if (const size_t stride = batch.wave_stride * wave_size_ + against_aliasing;
            std::exchange(batch.lane_stride, stride) != stride) {
            batch.narrow_temporaries.clear();
            batch.wide_temporaries.clear();
        }
        batch.vectors.resize(registers * batch.lane_stride);
        batch.scalars.assign(scalar::count * batch.wave_stride, 0);
        batch.lds_bytes = program_.uses_lds() ? dispatch_.packet.lds_bytes : 0;
        batch.private_bytes = dispatch_.packet.private_bytes;
    }

    /// Whatever the chip leaves undefined starts at 0.
    void start(Batch& batch, uint64_t first_group) const {
        const size_t groups = std::min(groups_per_batch_, grid_.count() - first_group);
        const uint64_t entry = dispatch_.packet.descriptor + dispatch_.descriptor.entry_offset;
        batch.first_group = first_group;
        batch.pacer.reset();
        batch.waves.assign(groups * waves_per_group_,
                           {entry, first_mode(dispatch_.descriptor, program_.target().generation)});
        batch.lds.assign(groups * batch.lds_bytes, std::byte{0});
        batch.stacks.assign(batch.waves.size() * wave_size_ * batch.private_bytes, std::byte{0});

        const Run all(batch, 0, batch.waves.size());
        for (const unsigned number : used_scalars_) {
            std::fill_n(all.scalar(number), all.waves, first_scalars_[number]);
        }
        for (unsigned number = 0; number < batch.vectors.size() / batch.lane_stride; ++number) {
            if (program_.vector_registers()[number] && number < 3) {
                std::copy_n(thread_numbers_[number].begin(), all.lanes, all.vector(number));
            } else if (program_.vector_registers()[number]) {
                std::fill_n(all.vector(number), all.lanes, 0);
            }
        }
        all.set_each(scalar::exec, wave_size_ / 32, first_masks_.data());
        for (size_t group = 0; group < groups; ++group) {
            start_group(Run(batch, group * waves_per_group_, waves_per_group_), first_group + group);
        }
    }

    void start_group(const Run& run, uint64_t number) const {
        const uint64_t plane = number < grid_.x ? 0 : number / grid_.x;
        const uint64_t place[] = {number - plane * grid_.x, plane == 0 ? 0 : plane % grid_.y,
                                  plane == 0 ? 0 : plane / grid_.y};
        const auto set = [&](unsigned scalar, uint64_t value) { std::fill_n(run.scalar(scalar), run.waves, value); };
        if (program_.target().generation >= 12) {
            set(scalar::ttmp0 + 9, place[0]);
            set(scalar::ttmp0 + 7, place[1] | place[2] << 16);
            for (size_t wave = 0; wave < run.waves; ++wave) {
                run.set(scalar::ttmp0 + 8, 1, wave, wave << 25);
            }
            return;
        }
        // After the user registers come the group's numbers that the descriptor asks for.
        const uint32_t settings = dispatch_.descriptor.compute_pgm_rsrc2;
        unsigned next = bit_field(settings, 1, 5);
        for (unsigned axis = 0; axis < 3; ++axis) {
            if (bit_field(settings, 7 + axis, 1) != 0) {
                set(next++, place[axis]);
            }
        }
    }

    /// Each round gives every wave a turn, so one may wait for another of its batch.
    Pause resume(Batch& batch) const {
        constexpr unsigned turns_between_checks = 64;
        const std::span waves(batch.waves);
        for (unsigned turns = 0;
             std::ranges::any_of(waves, [](const Wave& wave) { return wave.state != Wave::State::done; });) {
            for (size_t first = 0, end = 0; first < waves.size(); first = end) {
                const Wave leader = waves[first];
                for (end = first + 1; end < waves.size() && waves[end] == leader;) {
                    ++end;
                }
                if (leader.state == Wave::State::running) {
                    take_turn(Run(batch, first, end - first), turns++ % turns_between_checks == 0);
                }
            }
            for (size_t first = 0; first < waves.size(); first += waves_per_group_) {
                release_barrier(waves.subspan(first, waves_per_group_));
            }
            if (const Pause pause = batch.pacer.after_jump_back(); pause != Pause::done) {
                return pause;
            }
        }
        return Pause::done;
    }

    static void release_barrier(std::span<Wave> group) {
        if (std::ranges::count(group, Wave::State::running, &Wave::state) == 0) {
            for (Wave& wave : group) {
                wave.state = wave.state == Wave::State::done ? wave.state : Wave::State::running;
            }
        }
    }

    void take_turn(Run run, bool checks_time) const {
        const Program::Entry* entry = program_.entry_at(run.wave(0).address);
        if (entry == nullptr) {
            fail(Status::illegal_address, "a wave jumps to address {:#x}, where no instruction starts",
                 run.wave(0).address);
        }
        if (checks_time) {
            check_interrupt();
            if (Clock::now() - start_ > dispatch_.timeout) {
                throw_timeout(dispatch_.timeout, program_.line_of(*entry));
            }
        }
        try {
            for (; !entry->step.ends_run; ++entry) {
                if (entry->step.act) {
                    run.start_instruction();
                    entry->step.act(run);
                }
            }
            for (size_t wave = 0; wave < run.waves; ++wave) {
                run.wave(wave).address = entry[1].address;
            }
            entry->step.act(run);
        } catch (const Error& error) {
            throw Error(error.kind(), fmt::format("{}: {}", entry->text, error.what()), program_.line_of(*entry),
                        error.status());
        }
    }

    static inline thread_local Batch spare_;  // Its memory serves later launches too.

    const Program& program_;
    const Dispatch& dispatch_;
    const Regions& memory_;
    Dim3 group_;
    Dim3 grid_;
    unsigned wave_size_ = dispatch_.descriptor.wave_size();
    size_t waves_per_group_ = divide_up(group_.count(), wave_size_);
    uint64_t groups_per_batch_ = 1;
    std::array<uint32_t, scalar::count> first_scalars_{};
    std::vector<unsigned> used_scalars_;
    std::array<std::vector<uint32_t>, 3> thread_numbers_;  // Of a whole batch.
    std::vector<uint64_t> first_masks_;
    Clock::time_point start_ = Clock::now();
};

}  // namespace

void run_dispatch(const Program& program, const Dispatch& dispatch, const Regions& memory) {
    Launcher(program, dispatch, memory).run();
}

}  // namespace assay::model::rdna
