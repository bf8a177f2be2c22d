#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>

#include "arrays.hpp"
#include "fixtures/fixture_writer.hpp"
#include "unlocked.hpp"

namespace assay::python {
namespace {

using Sides = std::array<uint32_t, 3>;

Dim3 dim3_of(const Sides& sides) {
    return {sides[0], sides[1], sides[2]};
}

/// A parameter is the number of an allocation, or a tuple of a value's bytes and its alignment.
void save_fixture(const std::string& folder, const std::string& kernel, const Sides& grid, const Sides& block,
                  uint32_t shared_bytes, const std::optional<Sides>& cluster, bool is_cooperative,
                  const nb::list& allocations, const nb::list& parameters) {
    Loans loans;
    const Grouping grouping{cluster ? std::optional(dim3_of(*cluster)) : std::nullopt, is_cooperative};
    replay::FixtureDraft draft(kernel, {dim3_of(grid), dim3_of(block), shared_bytes, grouping});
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
    module.def("save_fixture", &save_fixture, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
               nb::arg(), nb::arg(), nb::arg());
}

}  // namespace assay::python
