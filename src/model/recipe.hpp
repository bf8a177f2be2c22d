#pragma once

#include <span>
#include <type_traits>

#include "model/batch.hpp"
#include "model/storage.hpp"
#include "number/float_format.hpp"
#include "support/simd.hpp"

namespace assay::model {

/// Builds the step of one instruction out of loops over lanes. All its reads come before all its writes.
class Recipe {
public:
    Recipe(Storage& storage, const ptx::Operation& operation, Step& step);

    [[nodiscard]] const ptx::Form& form() const { return *operation_.form; }
    [[nodiscard]] const ptx::Operation& operation() const { return operation_; }
    [[nodiscard]] size_t operands() const { return operation_.operands.size(); }
    [[nodiscard]] const ptx::Operand& operand(size_t index) const { return operation_.operands.at(index); }
    [[nodiscard]] Storage& storage() const { return storage_; }
    [[nodiscard]] Step& step() const { return step_; }

    /// The bits of a value's type, zero-extended, with its offset or '!' applied.
    template <typename Value>
    Lanes<Value> read(const ptx::Value& value);
    template <typename Value = uint32_t>
    Lanes<Value> read(size_t index) {
        return read<Value>(operand(index).front());
    }

    /// The same, but sign-extended if the operand's type is signed.
    template <typename Value = uint32_t>
    Lanes<Value> read_extended(size_t index);

    /// Cuts the result to the value's type, and extends it by that type's signedness to fill the register.
    template <typename Value>
    void write(const ptx::Value& value, Lanes<Value> result);
    template <typename Value>
    void write(size_t index, Lanes<Value> result) {
        write(operand(index).front(), result);
    }

    /// The predicate of an operand written "d|p", if it has one.
    void write_paired_predicate(Word result);

    /// Reads or writes a slot of the model's own, such as the carry flag.
    Word read_slot(Word lanes);
    template <typename Value>
    void write_slot(Lanes<Value> to, Lanes<Value> result, uint64_t kept_bits = UINT64_MAX) {
        writes_.push_back([=](Batch& batch) { batch.commit(to, result, static_cast<Value>(kept_bits)); });
    }

    template <typename Value = uint32_t>
    Lanes<Value> constant(uint64_t bits) {
        const Slot slot = storage_.constant(bits, sizeof(Value) == sizeof(uint64_t));
        step_.reads.push_back(slot);
        return {slot.index};
    }

    template <typename Value = uint32_t>
    Lanes<Value> temporary() {
        return {storage_.temporary(sizeof(Value) == sizeof(uint64_t)).index};
    }

    /// Applies a function to each lane. It also runs on inactive lanes, so it must be safe for any operands.
    /// Without branches or calls, it is vectorised.
    template <typename Function, typename... Values>
    auto map(Function function, Lanes<Values>... sources) {
        using Result = std::conditional_t<sizeof(function(Values()...)) == sizeof(uint64_t), uint64_t, uint32_t>;
        const Lanes<Result> result = temporary<Result>();
        add([=](Batch& batch) {
            const auto loop = [](Function each, size_t warps, Result* out, const Values*... in) {
                ASSAY_INDEPENDENT_LANES
                for (size_t lane = 0; lane < warps * warp_size; ++lane) {
                    out[lane] = static_cast<Result>(each(in[lane]...));
                }
            };
            const size_t first = batch.first_lane();
            vectorised(loop, function, batch.lane_count() / warp_size, batch[result] + first,
                       (batch[sources] + first)...);
        });
        return result;
    }

    /// The same, with the host's floating-point arithmetic rounding as given.
    template <typename Function, typename... Values>
    auto map_rounded(Rounding rounding, Function function, Lanes<Values>... sources) {
        const auto result = map(function, sources...);
        round_last_action(rounding);
        return result;
    }

    /// Zero-extends or cuts.
    template <typename To, typename From>
    Lanes<To> resize(Lanes<From> lanes) {
        if constexpr (std::is_same_v<To, From>) {
            return lanes;
        } else {
            return map([](From bits) { return static_cast<To>(bits); }, lanes);
        }
    }

    template <typename Value>
    Lanes<Value> select(Word condition, Lanes<Value> if_true, Lanes<Value> if_false);

    /// `bits` bits from bit `first` up, zero-extended or sign-extended.
    Word extract(Word lanes, unsigned first, unsigned bits, bool is_signed = false);

    /// Puts elements of `bits` bits side by side, the first lowest. Their higher bits do not matter.
    Word pack(std::span<const Word> elements, unsigned bits);

    /// Calls `each` with every element of a packed type's operands, or once with unpacked ones, and packs the results.
    template <typename Each, typename... Words>
    Word by_element(ValueType type, const Each& each, Words... sources) {
        const TypeInfo& packed = info(type);
        if (packed.elements == 1) {
            return each(sources...);
        }
        std::vector<Word> results;
        for (unsigned first = 0; first < packed.bits; first += packed.element_bits()) {
            results.push_back(
                each(extract(sources, first, packed.element_bits(), packed.kind == ValueKind::signed_integer)...));
        }
        return pack(results, packed.element_bits());
    }

    /// Adds any other work. It must touch only active lanes.
    void add(Action action) { step_.actions.push_back(std::move(action)); }

    /// What was added so far, writes included, runs as a thread arrives; what follows, once it has met the others.
    void meet(Step::Flow flow, Action exchange = {});

    void finish();

private:
    void round_last_action(Rounding rounding);

    Storage& storage_;
    const ptx::Operation& operation_;
    Step& step_;
    std::vector<Action> writes_;
};

/// Calls `body` with a zero of uint64_t for a 64-bit type, and of uint32_t for any other.
template <typename Body>
void with_lane_type(ValueType type, const Body& body) {
    if (info(type).bits == 64) {
        body(uint64_t{});
    } else {
        body(uint32_t{});
    }
}

/// While it lives, the host's arithmetic on this thread rounds as given, which is not `nearest_away`.
/// The arithmetic must be in a call that is not inlined, as `vectorised` is, or the compiler may move it out.
class HostRounding {
public:
    explicit HostRounding(Rounding rounding);
    HostRounding(const HostRounding&) = delete;
    HostRounding& operator=(const HostRounding&) = delete;
    ~HostRounding();
};

/// From a modifier such as .rz or .rzi; to nearest if there is none.
Rounding rounding_of(const ptx::Form& form);

}  // namespace assay::model
