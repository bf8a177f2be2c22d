#pragma once

#include <array>
#include <vector>

#include "model/core/batch.hpp"
#include "model/core/slots.hpp"
#include "number/operations/each.hpp"

namespace assay::model {

class StepBuilder;

/// Lanes while their step is being built. The operations of number/operations take these as they take plain bits.
template <typename Value>
struct Term : Lanes<Value> {
    StepBuilder* builder = nullptr;
};

using WordTerm = Term<uint32_t>;
using WideTerm = Term<uint64_t>;

/// Leaves in the mask the lanes where the predicate is 1, or if it `is_inverted` 0.
void keep_lanes_where(Batch& batch, Word predicate, bool is_inverted, LaneMask& mask);

/// Builds the step of one instruction out of loops over lanes. All its reads come before all its writes.
class StepBuilder {
public:
    StepBuilder(Slots& slots, Step& step) : slots_(slots), step_(step) { slots.release_temporaries(); }
    StepBuilder(const StepBuilder&) = delete;
    StepBuilder& operator=(const StepBuilder&) = delete;

    [[nodiscard]] Slots& slots() const { return slots_; }
    [[nodiscard]] Step& step() const { return step_; }

    template <typename Value>
    Term<Value> read_slot(Lanes<Value> lanes) {
        step_.reads.push_back(lanes.slot());
        return {lanes, this};
    }

    template <typename Value>
    void write_slot(Lanes<Value> to, Lanes<Value> result, uint64_t kept_bits = UINT64_MAX) {
        step_.writes.push_back(to.slot());
        writes_.push_back({to.slot(), result.slot(), kept_bits});
    }

    template <typename Value = uint32_t>
    Term<Value> constant(uint64_t bits) {
        return read_slot(Lanes<Value>{slots_.constant(bits, sizeof(Value) == sizeof(uint64_t)).index});
    }

    template <typename Value = uint32_t>
    Term<Value> temporary() {
        return {{slots_.temporary(sizeof(Value) == sizeof(uint64_t)).index}, this};
    }

    /// Adds any other work. It must touch only active lanes.
    void add(Action action) {
        has_other_actions_ = true;
        step_.actions.push_back(std::move(action));
    }

    /// `run(loop)` must fill the temporary for each of the loop's pieces.
    template <size_t count, typename Run>
    void add_loop(Slot result, std::array<Slot, count> sources, Run run) {
        static_assert(count <= Loop::most_sources);
        step_.actions.emplace_back([=](Batch& batch) {
            const Loop loop = batch.begin_loop(result, sources);
            run(loop);
            batch.end_loop(loop, result);
        });
    }

    void round_last_action(Rounding rounding);

    /// Only lanes where the predicate is 1, or if it `is_inverted` 0, take the step.
    void guard(Word predicate, bool is_inverted);

    /// What was added so far, writes included, runs as a thread arrives; what follows, once it has met the others.
    void meet(Step::Flow flow, Action exchange = {});

    /// Adds the writes so far. The temporaries that they come from then hold anything.
    void finish();

private:
    struct Write {
        Slot to;
        Slot from;
        uint64_t kept_bits;
    };

    Slots& slots_;
    Step& step_;
    std::vector<Write> writes_;
    bool has_other_actions_ = false;
};

// What number/operations/each.hpp asks of a kind of operand. The functions also run on inactive lanes.

template <typename Function, typename First, typename... More>
auto each(Function function, Term<First> first, Term<More>... more) {
    using Result = op::ResultBits<Function, First, More...>;
    const Term<Result> result = first.builder->template temporary<Result>();
    first.builder->add_loop(result.slot(), std::array{first.slot(), more.slot()...},
                            [function](const Loop& loop) { loop.map<Result, First, More...>(function); });
    return result;
}

template <typename Function, typename... Values>
auto each_rounded(Rounding rounding, Function function, Term<Values>... operands) {
    const auto result = each(function, operands...);
    result.builder->round_last_action(rounding);
    return result;
}

template <typename Function>
WordTerm each_span(Function function, WordTerm operand) {
    const WordTerm result = operand.builder->temporary();
    operand.builder->add_loop(result.slot(), std::array{operand.slot()}, [function](const Loop& loop) {
        for (const Activation::Piece piece : loop.pieces) {
            const size_t lanes = size_t{piece.warps} * warp_size;
            function({loop.source<uint32_t>(0, piece), lanes}, {loop.result<uint32_t>(piece), lanes});
        }
    });
    return result;
}

template <typename Value>
WordTerm word_like(Term<Value> other, uint32_t bits) {
    return other.builder->constant(bits);
}

/// Calls `body` with a zero of uint64_t for a 64-bit type, and of uint32_t for any other.
template <typename Body>
void with_lane_type(ValueType type, const Body& body) {
    if (info(type).bits == 64) {
        body(uint64_t{});
    } else {
        body(uint32_t{});
    }
}

}  // namespace assay::model

template <typename Value>
struct assay::op::OperandTraits<assay::model::Term<Value>> {
    using Bits = Value;
    template <typename OtherBits>
    using With = assay::model::Term<OtherBits>;
};
