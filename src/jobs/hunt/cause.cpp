#include "jobs/hunt/cause.hpp"

#include <algorithm>

namespace assay::hunt {

std::string cause_of(const Case& shrunk) {
    const auto has_form = [](const Program::Value& value) { return value.form != nullptr; };
    return std::ranges::find_if(shrunk.program.values, has_form)->form->name;
}

}  // namespace assay::hunt
