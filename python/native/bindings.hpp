#pragma once

// assay._core. python/assay/_core.pyi declares the same, and must follow it.

#include <nanobind/nanobind.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace assay::python {

namespace nb = nanobind;

/// Options as on the command line, such as "--opt=0".
using Flags = std::vector<std::string>;

void bind_arrays(nb::module_& module);
void bind_device(nb::module_& module);
void bind_run(nb::module_& module);
void bind_diff(nb::module_& module);
void bind_mma(nb::module_& module);
void bind_fixture(nb::module_& module);

}  // namespace assay::python
