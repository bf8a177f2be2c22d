#include "bindings.hpp"
#include "jobs/common/json.hpp"
#include "report/origin.hpp"
#include "support/worker_program.hpp"

namespace assay::python {
namespace {

void raise_in_python(const Error& error) {
    if (error.kind() == ErrorKind::interrupted) {
        if (PyErr_CheckSignals() == 0) {
            PyErr_SetNone(PyExc_KeyboardInterrupt);
        }
        return;
    }
    const std::string_view text = error.what();
    const nb::object message = nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
    const nb::object type =
        nb::module_::import_("assay._errors").attr("BY_EXIT_CODE")[nb::int_(static_cast<int>(error.kind()))];
    PyErr_SetObject(type.ptr(), message.ptr());
}

void bind_all(nb::module_& module) {
    nb::set_leak_warnings(false);  // Warm devices outlive the interpreter's clean-up.
    nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
        try {
            std::rethrow_exception(thrown);
        } catch (const Error& error) {
            raise_in_python(error);
        }
    });
    module.attr("version") = ASSAY_VERSION;
    module.def("use_worker_program", &use_worker_program);
    nb::class_<Receipt>(module, "Receipt")
        .def_ro("warnings", &Receipt::warnings)
        .def("json", [](const Receipt& receipt) { return json_text(json_of(receipt)); })
        .def("origin", [](const Receipt& receipt) { return describe(receipt); });
    for (const auto bind : {bind_arrays, bind_device, bind_run, bind_diff, bind_mma, bind_fixture, bind_reports}) {
        bind(module);
    }
}

}  // namespace
}  // namespace assay::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
    assay::python::bind_all(module);
}
