#pragma once

// assay._core. python/assay/_core.pyi declares the same, and must follow it.

#include <nanobind/nanobind.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "frontend/option.hpp"

namespace assay::python {

namespace nb = nanobind;

using frontend::Keywords;

void bind_arrays(nb::module_& module);
void bind_device(nb::module_& module);
void bind_run(nb::module_& module);
void bind_diff(nb::module_& module);
void bind_mma(nb::module_& module);
void bind_fixture(nb::module_& module);
void bind_reports(nb::module_& module);

}  // namespace assay::python
