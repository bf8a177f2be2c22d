#include "model/hints.hpp"

#include <algorithm>

namespace assay::model {

void drop_hints(std::vector<ptx::Statement>& body) {
    constexpr std::string_view policy_operand = ".L2::cache_hint";
    constexpr std::string_view pure_hints[] = {"setmaxnreg.",         "griddepcontrol.", "prefetchu.",
                                               "applypriority.",      "pmevent",         "createpolicy.",
                                               "prefetch.global.L2::"};
    for (ptx::Statement& statement : body) {
        if (statement.kind != ptx::Statement::Kind::instruction) {
            continue;
        }
        if (std::ranges::any_of(pure_hints, [&](std::string_view hint) { return statement.name.starts_with(hint); })) {
            statement.kind = ptx::Statement::Kind::pragma;
        } else if (const size_t at = statement.name.find(policy_operand);
                   at != std::string::npos && !statement.arguments.empty()) {
            statement.name.erase(at, policy_operand.size());
            statement.arguments.pop_back();
        }
    }
}

}  // namespace assay::model
