// Moves that add m0 to the number of a register.

#include "model/rdna/operands.hpp"
#include "support/fail.hpp"

namespace assay::model::rdna {
namespace {

/// What m0 adds to each of the two operands.
class Offsets {
public:
    explicit Offsets(const Instruction& instruction)
        : has_two_fields_(instruction.is_named("2") || instruction.is_named("swaprel")),
          moves_source_(!instruction.is_named("movreld")),
          moves_destination_(!instruction.is_named("movrels")) {}

    [[nodiscard]] bool moves_source() const { return moves_source_; }
    [[nodiscard]] uint64_t source(const Run& run, size_t wave) const { return moves_source_ ? field(run, wave, 0) : 0; }
    [[nodiscard]] uint64_t destination(const Run& run, size_t wave) const {
        return moves_destination_ ? field(run, wave, 16) : 0;
    }

private:
    [[nodiscard]] uint64_t field(const Run& run, size_t wave, unsigned first_bit) const {
        const uint64_t m0 = run.get(scalar::m0, 1, wave);
        return has_two_fields_ ? bit_field(m0, first_bit, 10) : m0;
    }

    bool has_two_fields_;
    bool moves_source_;
    bool moves_destination_;
};

uint32_t* vector_at(const Run& run, uint64_t number) {
    if (number >= run.batch.program().slots) {
        fault("m0 takes it to v{}, which the kernel does not have", number);
    }
    return run.vector(static_cast<unsigned>(number));
}

unsigned checked_scalar(uint64_t number, unsigned count) {
    if (number + count > scalar::vcc) {
        fault("m0 takes it to s{}, which is no general register", number);
    }
    return static_cast<unsigned>(number);
}

Effect move_vector(const Instruction& instruction) {
    const Offsets offsets(instruction);
    const Source source(instruction.operand(1), Type::b32);
    if (instruction.encoding == "sdwa" || instruction.encoding.ends_with("dpp") ||
        (offsets.moves_source() && source.uniform)) {
        lacks_form();
    }
    return {[=, to = vector_register(instruction.operand(0)), swaps = instruction.is_named("swaprel")](Run& run) {
        const uint32_t* const values = source.fetch<uint32_t>(run);
        run.for_each_active([&](size_t wave, size_t lane) {
            uint32_t& target = vector_at(run, to + offsets.destination(run, wave))[lane];
            if (!offsets.moves_source()) {
                target = values[lane];
                return;
            }
            uint32_t& origin = vector_at(run, source.operand.number + offsets.source(run, wave))[lane];
            swaps ? std::swap(target, origin) : void(target = origin);
        });
    }};
}

Effect move_scalar(const Instruction& instruction) {
    const Offsets offsets(instruction);
    const unsigned count = instruction.is_named("b64") ? 2 : 1;
    const Uniform source(instruction.operand(1), count == 2 ? Type::b64 : Type::b32);
    const unsigned from = offsets.moves_source() ? scalar_register(instruction.operand(1)) : 0;
    return {[=, to = scalar_register(instruction.operand(0))](Run& run) {
        for (size_t wave = 0; wave < run.waves; ++wave) {
            const uint64_t value = offsets.moves_source()
                                       ? run.get(checked_scalar(from + offsets.source(run, wave), count), count, wave)
                                       : source.in(run, wave);
            const uint64_t offset = offsets.destination(run, wave);
            run.set(offset == 0 ? to : checked_scalar(to + offset, count), count, wave, value);
        }
    }};
}

}  // namespace

std::optional<Effect> lower_relative(const Site& site) {
    const std::string& name = site.instruction.name;
    if (name.starts_with("v_movrel") || name == "v_swaprel_b32") {
        return move_vector(site.instruction);
    }
    return name.starts_with("s_movrel") ? std::optional(move_scalar(site.instruction)) : std::nullopt;
}

}  // namespace assay::model::rdna
