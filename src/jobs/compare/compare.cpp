#include "jobs/compare/compare.hpp"

#include <algorithm>
#include <cstring>
#include <map>

#include "jobs/compare/element_tally.hpp"
#include "number/lane_float.hpp"
#include "support/fail.hpp"
#include "support/interrupt.hpp"
#include "support/text.hpp"

namespace assay::replay {
namespace {

/// Inputs pair by name if both have the same names, and else by position.
bool are_same(std::vector<ArraySet::Input> a, std::vector<ArraySet::Input> b) {
    using Input = ArraySet::Input;
    if (std::ranges::is_permutation(a, b, {}, &Input::name, &Input::name)) {
        std::ranges::sort(a, {}, &Input::name);
        std::ranges::sort(b, {}, &Input::name);
    }
    return std::ranges::equal(a, b, {}, &Input::bits, &Input::bits);
}

/// A file of plain bits takes the other's type, if the widths agree.
std::optional<ValueType> common_type(const Array& a, const Array& b) {
    if (!a.type || !b.type || a.type == b.type) {
        return a.type ? a.type : b.type;
    }
    const auto is_plain = [](ValueType type) { return info(type).kind == ValueKind::untyped; };
    if (info(*a.type).bits != info(*b.type).bits || (!is_plain(*a.type) && !is_plain(*b.type))) {
        bad_input("A holds {} and B {}; convert one, or compare their bits with --type", info(*a.type).name,
                  info(*b.type).name);
    }
    return is_plain(*a.type) ? b.type : a.type;
}

std::vector<uint64_t> fitted_shape(std::vector<uint64_t> shape, uint64_t available, bool may_end_early) {
    uint128 given = 1;
    for (const uint64_t side : shape) {
        given = std::min<uint128>(given * std::max<uint64_t>(side, 1), uint128{available} + 1);
    }
    const auto open = std::ranges::find(shape, 0);
    const uint64_t rest = open == shape.end() ? 1 : static_cast<uint64_t>(available / given);
    if (given > available || (!may_end_early && given * rest != available)) {
        bad_input("the shape does not fit its {}; correct --shape or --type, or give --offset to compare a part",
                  counted(available, "element"));
    }
    if (open != shape.end()) {
        *open = rest;
    }
    return shape;
}

/// Sets the type, shape and number of elements.
void lay_out(const Array& a, const Array& b, const CompareOptions& options, ArrayComparison& result) {
    const std::optional<ValueType> whole = options.type ? options.type : common_type(a, b);
    result.type = whole ? std::optional(info(*whole).element) : std::nullopt;
    if (!whole && (options.tolerance.ulp != 0 || options.tolerance.any_nan || options.tolerance.any_zero)) {
        bad_input("--ulp, --nan and --zero need to know the numbers' type; give --type");
    }
    const uint64_t width = result.type ? info(*result.type).bytes() : 1;
    const uint64_t size = std::min(a.size, b.size);
    const uint64_t start = options.offset.value_or(0);
    if (options.offset && start + width > size) {
        bad_input("its {} have no element at offset {}", counted(size, "byte"), start);
    }
    if (start % width != 0 || (!options.offset && size % width != 0)) {
        bad_input("its {} from offset {} are not whole elements of {}", counted(size, "byte"), start,
                  counted(width, "byte"));
    }
    const Array& shaped = a.shape ? a : b;
    if (shaped.type && options.type && info(*shaped.type).bytes() != info(*options.type).bytes()) {
        bad_input("it holds {}, which is not as wide as {}", info(*shaped.type).name, info(*options.type).name);
    }
    const uint64_t available = (size - start) / width;
    result.shape = {available};
    if (options.shape) {
        result.shape = fitted_shape(*options.shape, available, options.offset.has_value());
    } else if (shaped.shape && !options.offset && whole && info(*whole).elements == 1) {
        result.shape = *shaped.shape;
    }
    result.elements = 1;
    for (const uint64_t side : result.shape) {
        result.elements *= side;
    }
}

ArrayComparison compare_pair(const Array& a, const Array& b, const Array::Reader& before,
                             const CompareOptions& options) {
    ArrayComparison result{a.name.empty() ? b.name : a.name};
    if (a.shape && b.shape && a.shape != b.shape && !options.shape) {
        result.mismatch =
            fmt::format("the shapes are ({}) and ({})", fmt::join(*a.shape, ", "), fmt::join(*b.shape, ", "));
        return result;
    }
    if (a.is_column_major != b.is_column_major || (a.is_column_major && (options.shape || options.offset))) {
        bad_input("an array is in Fortran order; save it with np.ascontiguousarray");
    }
    if (!options.type) {
        common_type(a, b);
    }
    if (a.size != b.size && !(options.offset && options.shape)) {
        result.mismatch = fmt::format("the sizes are {} and {} bytes", with_commas(a.size), with_commas(b.size));
        return result;
    }
    lay_out(a, b, options, result);
    ElementTally tally(result, options, a.is_column_major);
    const uint64_t size = result.elements * (result.type ? info(*result.type).bytes() : 1);
    std::array<std::vector<std::byte>, 3> blocks;
    const std::array<const Array::Reader*, 3> readers = {&a.read, &b.read, &before};
    for (uint64_t done = 0; done < size; done += block_bytes) {
        check_interrupt();
        for (size_t side = 0; side < (before ? 3 : 2); ++side) {
            blocks[side].resize(std::min<uint64_t>(block_bytes, size - done));
            (*readers[side])(options.offset.value_or(0) + done, blocks[side]);
        }
        tally.add(blocks[0], blocks[1], blocks[2]);
    }
    tally.finish();
    return result;
}

/// An array of f64, with each element rounded to the nearest of a narrower float.
Array rounded_to(ValueType type, const Array& wide) {
    const size_t width = info(type).bytes();
    Array narrow = wide;
    narrow.type = type;
    narrow.size = wide.size / sizeof(double) * width;
    narrow.read = [type, width, read = wide.read](uint64_t offset, std::span<std::byte> bytes) {
        std::vector<uint64_t> elements(bytes.size() / width);
        read(offset / width * sizeof(double), std::as_writable_bytes(std::span(elements)));
        const Narrowing<uint64_t> round(float_format(type), Rounding::nearest_even);
        for (size_t index = 0; index < elements.size(); ++index) {
            const uint64_t bits = round(elements[index]);
            std::memcpy(&bytes[index * width], &bits, width);
        }
    };
    return narrow;
}

ArrayComparison compare_with_any_reference(const Array& a, const Array& b, const Array::Reader& before,
                                           const CompareOptions& options) {
    const auto is_reference_for = [&](const Array& wide, const Array& other) {
        return !options.type && !before && wide.type == ValueType::f64 &&
               (other.type == ValueType::f32 || other.type == ValueType::f16 || other.type == ValueType::bf16);
    };
    const bool rounds_a = is_reference_for(a, b);
    if (!rounds_a && !is_reference_for(b, a)) {
        return compare_pair(a, b, before, options);
    }
    ArrayComparison result = rounds_a ? compare_pair(rounded_to(b.type.value_or(ValueType::f32), a), b, {}, options)
                                      : compare_pair(a, rounded_to(a.type.value_or(ValueType::f32), b), {}, options);
    result.rounded_side = rounds_a ? "A" : "B";
    return result;
}

using Chosen = std::map<std::string, const Array*>;

Chosen chosen_in(const ArraySet& set, const ArraySet& other, const CompareOptions& options) {
    const std::vector<Array> none;
    Chosen chosen;
    for (const Array& array : set.arrays) {
        const bool is_paired =
            std::ranges::count(array.may_be_alone ? other.arrays : none, array.name, &Array::name) != 0;
        const bool is_wanted =
            options.only.empty() ? !array.may_be_alone || is_paired : std::ranges::count(options.only, array.name) != 0;
        if (set.is_single || is_wanted) {
            chosen.emplace(array.name, &array);
        }
    }
    return chosen;
}

void count_rows_from_1(ArrayComparison& result) {
    for (ArrayComparison::Element& element : result.examples) {
        ++element.place.front();
    }
    for (ArrayComparison::Largest* largest : {&result.absolute, &result.relative, &result.ulp}) {
        if (largest->at) {
            ++largest->at->place.front();
        }
    }
}

}  // namespace

std::vector<ArrayComparison> compare(const ArraySet& a, const ArraySet& b, const std::optional<ArraySet>& before,
                                     const CompareOptions& options) {
    if (a.settings.empty() != b.settings.empty()) {
        bad_input("only one of {} and {} is a report of oracle; give two", a.path, b.path);
    }
    for (const auto& [key, value] : a.settings) {
        if (b.settings.at(key) != value) {
            bad_input("{} and {} differ in {}, so their results cannot be compared; run both alike", a.path, b.path,
                      key);
        }
    }
    if (!a.inputs.empty() && !b.inputs.empty() && !are_same(a.inputs, b.inputs)) {
        bad_input("{} and {} are of different inputs; run both on the same rows", a.path, b.path);
    }
    if (const std::string& subfolder = a.subfolder.empty() ? b.subfolder : a.subfolder;
        !subfolder.empty() && options.only.empty()) {
        bad_input("{} is a folder inside the folder; compare it on its own, and the files with --only", subfolder);
    }
    const Chosen of_a = chosen_in(a, b, options);
    const Chosen of_b = chosen_in(b, a, options);
    const Chosen of_before = before ? chosen_in(*before, a, options) : Chosen();
    for (const std::string& name : options.only) {
        if (!of_a.contains(name) && !of_b.contains(name)) {
            bad_input("neither {} nor {} has {}", a.path, b.path, in_quotes(name));
        }
    }
    const bool ignores_names = a.is_single || b.is_single;
    if (ignores_names && of_a.size() * of_b.size() != 1) {
        bad_input("one side is a single array and the other has {}; choose one with --only NAME",
                  counted(of_a.size() * of_b.size(), "array"));
    }
    const auto partner = [&](const Chosen& chosen, const std::string& name) -> const Array* {
        const auto found = ignores_names && chosen.size() == 1 ? chosen.begin() : chosen.find(name);
        return found == chosen.end() ? nullptr : found->second;
    };

    std::vector<ArrayComparison> results;
    for (const Array& array : a.arrays) {
        if (!of_a.contains(array.name)) {
            continue;
        }
        const Array* other = partner(of_b, array.name);
        if (other == nullptr) {
            results.push_back({array.name, "only A has it"});
            continue;
        }
        const Array* start = partner(of_before, array.name.empty() ? other->name : array.name);
        if (before && !array.may_be_alone && (start == nullptr || start->size != array.size)) {
            bad_input("{} has no array like {} to say what it started as", before->path,
                      in_quotes(array.name.empty() ? a.path : array.name));
        }
        const Array::Reader& own_start = array.read_before ? array.read_before : other->read_before;
        results.push_back(at_place([&] { return array.name.empty() ? a.path : array.name; },
                                   [&] {
                                       return compare_with_any_reference(
                                           array, *other, start != nullptr ? start->read : own_start, options);
                                   }));
        if (!a.settings.empty()) {
            count_rows_from_1(results.back());
        }
    }
    for (const auto& [name, array] : of_b) {
        if (partner(of_a, name) == nullptr) {
            results.push_back({name, "only B has it"});
        }
    }
    if (std::ranges::all_of(results,
                            [](const ArrayComparison& result) { return result.is_same() && result.elements == 0; })) {
        bad_input("{} and {} are empty, so there is nothing to compare", a.path, b.path);
    }
    return results;
}

}  // namespace assay::replay
