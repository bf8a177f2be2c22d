#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <utility>

#include "model/core/activation.hpp"

namespace assay::model {

/// The operands of a function of single lanes, for the active warps.
struct Loop {
    static constexpr size_t most_sources = 6;

    /// A source that is the same in all lanes has only the first piece's, which then stay in the nearest cache.
    struct Source {
        const std::byte* lanes;
        uint32_t lane_bits;  ///< All ones, or 0 for such a source.
    };

    template <typename Value>
    [[nodiscard]] const Value* source(size_t number, Activation::Piece piece) const {
        return reinterpret_cast<const Value*>(sources[number].lanes) + (piece.first_lane & sources[number].lane_bits);
    }

    template <typename Value>
    [[nodiscard]] Value* result(Activation::Piece piece) const {
        return reinterpret_cast<Value*>(results) + piece.first_lane;
    }

    /// Sets each result to the function of that lane's sources, with the processor's vector unit.
    template <typename Result, typename... Values, typename Function>
    void map(const Function& function) const {
        const auto over_pieces = []<size_t... number>(Function each, const Loop* loop, std::index_sequence<number...>) {
            for (const Activation::Piece piece : loop->pieces) {
                map_warps(each, piece.warps, loop->result<Result>(piece), loop->source<Values>(number, piece)...);
            }
        };
        vectorised(over_pieces, function, this, std::index_sequence_for<Values...>());
    }

    std::span<const Activation::Piece> pieces;
    std::byte* results;
    std::array<Source, most_sources> sources;
    bool is_uniform;  ///< All its sources are, so it has just one warp.
};

}  // namespace assay::model
