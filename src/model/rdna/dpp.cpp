#include "model/rdna/dpp.hpp"

namespace assay::model::rdna {
namespace {

unsigned source_of(const Instruction& instruction, unsigned lane) {
    const auto amount = [&](std::string_view control, size_t item = 0) {
        return static_cast<unsigned>(instruction.number_of(control, 0, item));
    };
    const std::pair<std::string_view, unsigned> controls[] = {
        {"quad_perm", lane / 4 * 4 + amount("quad_perm", lane % 4)},
        {"dpp8", lane / 8 * 8 + amount("dpp8", lane % 8)},
        {"row_shl", lane + amount("row_shl")},
        {"row_shr", lane - amount("row_shr")},
        {"row_ror", (lane - amount("row_ror")) % 16},
        {"row_mirror", lane ^ 15},
        {"row_half_mirror", lane ^ 7},
        {"row_share", amount("row_share")},
        {"row_xmask", lane ^ amount("row_xmask")}};
    for (const auto& [control, source] : controls) {
        if (instruction.has(control)) {
            return source;
        }
    }
    lacks_form();
}

}  // namespace

Dpp::Dpp(const Instruction& instruction)
    : reads_zeros_(instruction.has("bound_ctrl") || instruction.has("dpp8")), fetches_inactive_(instruction.has("fi")) {
    for (unsigned lane = 0; lane < row; ++lane) {
        sources_[lane] = source_of(instruction, lane);
    }
    const int64_t rows = instruction.number_of("row_mask", -1);
    const int64_t banks = instruction.number_of("bank_mask", -1);
    for (unsigned lane = 0; lane < 64; ++lane) {
        writing_lanes_ |= static_cast<uint64_t>(rows >> lane / row & banks >> lane % row / 4 & 1) << lane;
    }
}

}  // namespace assay::model::rdna
