#pragma once

// NumPy's arrays, in and out. All of it needs the GIL.

#include <list>

#include "bindings.hpp"
#include "io/given_values.hpp"

namespace assay::python {

/// Holds on to contiguous arrays, so that what it returns can be used without the GIL while it lives.
class Loans {
public:
    Loans() = default;
    Loans(const Loans&) = delete;
    Loans& operator=(const Loans&) = delete;
    ~Loans();

    std::string_view bytes_of(nb::handle array);

    /// Python's own numbers and texts, in a flat array of objects, become text.
    GivenValues values_of(nb::handle array);

    std::map<std::string, GivenValues> named_values_of(const nb::dict& arrays);

private:
    std::list<Py_buffer> buffers_;
};

/// A column's words, which Python sees as a buffer and a dtype.
struct Words {
    Column column;
    std::vector<std::byte> bytes;
};

}  // namespace assay::python
