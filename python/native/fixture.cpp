#include <nanobind/stl/array.h>

#include "arrays.hpp"
#include "fixtures/fixture_writer.hpp"
#include "unlocked.hpp"

namespace assay::python {
namespace {

using Sides = std::array<uint32_t, 3>;

/// A parameter is the number of an allocation, or a tuple of a value's bytes and its alignment.
void save_fixture(const std::string& folder, const std::string& kernel, const Sides& grid, const Sides& block,
                  uint32_t shared_bytes, const nb::list& allocations, const nb::list& parameters) {
    Loans loans;
    replay::FixtureDraft draft(kernel, {{grid[0], grid[1], grid[2]}, {block[0], block[1], block[2]}, shared_bytes});
    for (const nb::handle array : allocations) {
        draft.add_allocation(loans.bytes_of(array));
    }
    for (const nb::handle parameter : parameters) {
        if (nb::isinstance<nb::int_>(parameter)) {
            draft.add_pointer(nb::cast<uint32_t>(parameter));
        } else {
            draft.add_value(loans.bytes_of(parameter[0]), nb::cast<size_t>(parameter[1]));
        }
    }
    const Unlocked unlocked;
    draft.save(folder);
}

}  // namespace

void bind_fixture(nb::module_& module) {
    module.def("save_fixture", &save_fixture);
}

}  // namespace assay::python
