#include "arrays.hpp"

#include <nanobind/ndarray.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "number/cell.hpp"
#include "number/float_format.hpp"
#include "support/fail.hpp"

namespace assay::python {
namespace {

/// The floats that come from ml_dtypes.
struct ExtraFloat {
    ValueType type;
    std::string_view name;
    uint8_t dlpack_code;
};

constexpr ExtraFloat extra_floats[] = {
    {ValueType::bf16, "bfloat16", 4}, {ValueType::e4m3, "float8_e4m3fn", 10}, {ValueType::e5m2, "float8_e5m2", 12}};

std::string dtype_of(ValueType type) {
    const auto* extra = std::ranges::find(extra_floats, type, &ExtraFloat::type);
    return extra == std::end(extra_floats) ? NpyType::of(type).text() : std::string(extra->name);
}

NpyType read_type(nb::handle dtype) {
    constexpr int user_defined = 2;
    const auto bytes = nb::cast<unsigned>(dtype.attr("itemsize"));
    const char kind = nb::cast<char>(dtype.attr("kind"));
    if (nb::cast<int>(dtype.attr("isbuiltin")) == user_defined) {
        const auto name = nb::cast<std::string>(dtype.attr("type").attr("__name__"));
        if (const auto* extra = std::ranges::find(extra_floats, name, &ExtraFloat::name);
            extra != std::end(extra_floats)) {
            return {'f', bytes, false, extra->type};
        }
    } else if (std::string_view("biuf").find(kind) != std::string_view::npos && bytes <= sizeof(uint64_t)) {
        return {kind, bytes, !nb::cast<bool>(dtype.attr("isnative"))};
    }
    if (kind == 'O') {
        return {kind};
    }
    bad_input("an array of {} holds no values that assay takes; convert it with astype, or view it as unsigned bits",
              nb::str(dtype).c_str());
}

/// Reading a dtype takes a tenth of a small launch, and the next one is most often the same.
NpyType type_of(nb::handle dtype) {
    static nb::handle last;
    static NpyType last_type;
    if (!dtype.is(last)) {
        last_type = read_type(dtype);
        std::exchange(last, dtype.inc_ref()).dec_ref();
    }
    return last_type;
}

std::string text_of(nb::handle value) {
    if (PyFloat_Check(value.ptr())) {
        const auto number = nb::cast<double>(value);
        const uint64_t fraction = std::bit_cast<uint64_t>(number) & f64_format.fraction_mask();
        if (std::isnan(number) && fraction != f64_format.quiet_bit()) {
            return fmt::format("{}nan:{:#x}", std::signbit(number) ? "-" : "", fraction);
        }
        return std::isfinite(number) ? fmt::format("{:#a}", number) : fmt::format("{}", number);
    }
    if (PyBool_Check(value.ptr())) {
        return value.is(Py_True) ? "1" : "0";
    }
    return nb::cast<std::string>(nb::str(value));
}

/// The tensor's elements as unsigned bits, and the dtype to view them as.
std::pair<nb::object, std::string> from_dlpack(const nb::ndarray<nb::ro, nb::device::cpu>& tensor) {
    using Code = nb::dlpack::dtype_code;
    const nb::dlpack::dtype type = tensor.dtype();
    const std::map<Code, char> kinds = {{Code::Int, 'i'}, {Code::UInt, 'u'}, {Code::Float, 'f'}, {Code::Bool, 'b'}};
    const auto kind = kinds.find(static_cast<Code>(type.code));
    const auto* extra = std::ranges::find(extra_floats, type.code, &ExtraFloat::dlpack_code);
    if ((kind == kinds.end() && extra == std::end(extra_floats)) || type.lanes != 1 || type.bits % 8 != 0 ||
        type.bits > 64) {
        bad_input("DLPack's type {} of {} bits holds no values that assay takes; convert the tensor", type.code,
                  type.bits);
    }
    const std::vector<size_t> shape(tensor.shape_ptr(), tensor.shape_ptr() + tensor.ndim());
    nb::ndarray<nb::numpy, nb::ro> bits(tensor.data(), shape.size(), shape.data(), {}, tensor.stride_ptr(),
                                        {static_cast<uint8_t>(Code::UInt), type.bits, 1});
    return {bits.cast(nb::rv_policy::copy),
            kind == kinds.end() ? std::string(extra->name) : NpyType{kind->second, type.bits / 8U}.text()};
}

int lend_bytes(PyObject* self, Py_buffer* view, int flags) {
    std::vector<std::byte>& bytes = nb::inst_ptr<Words>(self)->bytes;
    return PyBuffer_FillInfo(view, self, bytes.data(), std::ssize(bytes), 0, flags);
}

std::vector<std::string> cells_of(const Words& words, size_t most) {
    const size_t width = info(words.column.type).bytes();
    std::vector<std::string> cells;
    for (size_t at = 0; at < words.bytes.size() && cells.size() < most; at += width) {
        uint64_t bits = 0;
        std::memcpy(&bits, &words.bytes[at], width);
        cells.push_back(format_cell(bits, words.column.type));
    }
    return cells;
}

}  // namespace

Loans::~Loans() {
    for (Py_buffer& buffer : buffers_) {
        PyBuffer_Release(&buffer);
    }
}

// Asking for no format lets ml_dtypes' arrays through.
std::string_view Loans::bytes_of(nb::handle array) {
    Py_buffer& buffer = buffers_.emplace_back();
    if (PyObject_GetBuffer(array.ptr(), &buffer, PyBUF_SIMPLE) != 0) {
        buffers_.pop_back();
        nb::raise_python_error();
    }
    return {static_cast<const char*>(buffer.buf), static_cast<size_t>(buffer.len)};
}

GivenValues Loans::values_of(nb::handle array) {
    const NpyType type = type_of(array.attr("dtype"));
    if (type.kind == 'O') {
        std::vector<std::string> texts;
        for (const nb::handle value : array) {
            texts.push_back(text_of(value));
        }
        return texts;
    }
    const std::string_view bytes = bytes_of(array);
    return Elements{type, reinterpret_cast<const std::byte*>(bytes.data()), type.bytes, bytes.size() / type.bytes};
}

std::map<std::string, GivenValues> Loans::named_values_of(const nb::dict& arrays) {
    std::map<std::string, GivenValues> values;
    for (const auto& [name, array] : arrays) {
        values.emplace(nb::cast<std::string>(name), values_of(array));
    }
    return values;
}

void bind_arrays(nb::module_& module) {
    module.def("from_dlpack", &from_dlpack);
    module.def("text_of", &text_of);
    module.def("is_taken",
               [](const std::string& name) { return std::ranges::count(extra_floats, name, &ExtraFloat::name) != 0; });
    static const PyType_Slot slots[] = {{Py_bf_getbuffer, reinterpret_cast<void*>(lend_bytes)}, {0, nullptr}};
    nb::class_<Words>(module, "Words", nb::type_slots(slots))
        .def_prop_ro("name", [](const Words& words) { return words.column.name; })
        .def_prop_ro("dtype", [](const Words& words) { return dtype_of(words.column.type); })
        .def("cells", &cells_of);
}

}  // namespace assay::python
