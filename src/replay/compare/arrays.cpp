#include "replay/compare/arrays.hpp"

#include <algorithm>
#include <filesystem>

#include "io/json_reader.hpp"
#include "io/npy_header.hpp"
#include "support/bits.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::replay {
namespace {

namespace fs = std::filesystem;

std::optional<ValueType> type_of(NpyType type) {
    const std::map<char, ValueKind> kinds = {{'f', ValueKind::floating},
                                             {'i', ValueKind::signed_integer},
                                             {'u', ValueKind::unsigned_integer},
                                             {'b', ValueKind::unsigned_integer},
                                             {'V', ValueKind::untyped}};
    return kinds.contains(type.kind) ? find_type(kinds.at(type.kind), 8 * type.bytes) : std::nullopt;
}

Array::Reader field_reader(const std::string& path, const NpyHeader& header, const NpyHeader::Field& field) {
    return [path, field, start = header.data_offset, stride = header.item_bytes](uint64_t offset,
                                                                                 std::span<std::byte> bytes) {
        const size_t width = field.type.bytes;
        std::vector<std::byte> items;
        for_each_piece(bytes, std::max<size_t>(block_bytes / stride, 1) * width,
                       [&](size_t done, std::span<std::byte> piece) {
                           items.resize(divide_up(piece.size(), width) * stride);
                           read_exactly(path, start + (offset + done) / width * stride, items);
                           for_each_piece(piece, width, [&](size_t at, std::span<std::byte> element) {
                               std::copy_n(&items[at / width * stride + field.offset], element.size(), element.begin());
                               if (field.type.big_endian) {
                                   std::ranges::reverse(element);
                               }
                           });
                       });
    };
}

std::vector<Array> arrays_in_npy(InputFile& file, const std::string& name) {
    const NpyHeader header =
        at_place([&]() -> const std::string& { return file.name(); }, [&] { return read_npy_header(file); });
    const uint64_t stored = file.size().value_or(0);
    uint128 items = 1;
    for (const uint64_t side : header.shape) {
        items = std::min<uint128>(items * side, uint128{stored} + 1);
    }
    if (header.data_offset + items * header.item_bytes != stored) {
        bad_input("{} has {}, which is not the size of its shape ({})", file.name(), counted(stored, "byte"),
                  fmt::join(header.shape, ", "));
    }
    std::vector<Array> arrays;
    for (const NpyHeader::Field& field : header.fields) {
        arrays.push_back({name + (name.empty() || field.name.empty() ? "" : ":") + field.name,
                          static_cast<uint64_t>(items) * field.type.bytes, field_reader(file.name(), header, field),
                          type_of(field.type), header.shape, header.fortran_order && header.shape.size() > 1});
    }
    return arrays;
}

std::vector<Array> arrays_in_file(const std::string& path, const std::string& name) {
    if (std::error_code ignored; fs::exists(path, ignored) && !fs::is_regular_file(path, ignored)) {
        bad_input("{} is not a regular file or a folder; save it to one first", path);
    }
    InputFile file(path == "-" ? "./-" : path);
    if (lower_case(path).ends_with(".npy") || (!path.ends_with(".bin") && file.peek(npy_magic.size()) == npy_magic)) {
        return arrays_in_npy(file, name);
    }
    return {{name, file.size().value_or(0),
             [path](uint64_t offset, std::span<std::byte> bytes) { read_exactly(path, offset, bytes); }}};
}

/// Only the allocations, if it has any, so that a fixture's other files are left out.
std::vector<Array> arrays_in_folder(const std::string& folder) {
    std::vector<std::string> names;
    std::string subfolder;
    std::error_code failure;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, failure)) {
        if (std::error_code ignored; entry.is_regular_file(ignored)) {
            names.push_back(entry.path().filename());
        } else if (entry.is_directory(ignored)) {
            subfolder = entry.path();
        }
    }
    if (names.empty()) {
        bad_input("{} has no file to compare{}", folder, failure ? ": " + failure.message() : "");
    }
    const auto is_other = [](const std::string& name) {
        return !name.starts_with("alloc-") || !name.ends_with(".bin");
    };
    if (!std::ranges::all_of(names, is_other)) {
        std::erase_if(names, is_other);
    } else if (!subfolder.empty()) {
        bad_input("{} is a folder inside the folder; compare it on its own, and the files one by one", subfolder);
    }
    std::ranges::sort(names, {}, [](const std::string& name) { return std::pair(name.size(), name); });
    std::vector<Array> arrays;
    for (const std::string& name : names) {
        std::ranges::move(arrays_in_file(fs::path(folder) / name, name), std::back_inserter(arrays));
    }
    return arrays;
}

Array::Reader region_reader(const std::shared_ptr<const Fixture>& capture, const Contents& contents, size_t region) {
    return [capture, &contents, region](uint64_t offset, std::span<std::byte> bytes) {
        const uint64_t start = offset / chunk_bytes * chunk_bytes;
        std::vector<std::byte> whole(
            std::min(round_up(offset + bytes.size(), chunk_bytes), capture->regions[region].place.bytes) - start);
        contents.read(region, start, whole);
        std::copy_n(whole.begin() + (offset - start), bytes.size(), bytes.begin());
    };
}

std::vector<Array> arrays_in_capture(const std::string& folder, bool at_start) {
    const auto capture = std::make_shared<const Fixture>(read_fixture(folder));
    if (!at_start && !capture->after) {
        bad_input("{} has no outputs, as its kernel failed or the capture was stopped", folder);
    }
    std::vector<Array> arrays;
    for (size_t region = 0; region < capture->regions.size(); ++region) {
        arrays.push_back({.name = capture->regions[region].file_name(),
                          .size = capture->regions[region].place.bytes,
                          .read = region_reader(capture, at_start ? *capture->before : *capture->after, region),
                          .read_before = region_reader(capture, *capture->before, region)});
    }
    return arrays;
}

Array column_array(const std::string& name, ValueType type, const std::vector<uint64_t>& values) {
    const size_t width = info(type).bytes();
    const auto column = std::make_shared<std::vector<std::byte>>(values.size() * width);
    for (size_t row = 0; row < values.size(); ++row) {
        std::memcpy(&(*column)[row * width], &values[row], width);
    }
    const auto read = [column](uint64_t offset, std::span<std::byte> bytes) {
        std::copy_n(column->begin() + offset, bytes.size(), bytes.begin());
    };
    return {name, column->size(), read, type, std::vector<uint64_t>{values.size()}};
}

ArraySet arrays_in_oracle_report(const JsonField& report, const std::string& path) {
    constexpr size_t row_words = 4;
    static_cast<void>(report["schema_version"].number(1, 1));
    ArraySet set{.path = path, .inputs = {{"rows"}}};
    for (const char* key : {"wave_size", "floating_point_modes", "lds_bytes", "memory", "body", "extra_bytes",
                            "extra_sha256", "output_registers"}) {
        set.settings[key] = nlohmann::json(report[key].value()).dump();
    }
    const auto words_of = [](const JsonField& list, size_t count, const auto& take) {
        if (list.size() != count) {
            list.fail("must have " + counted(count, "number"));
        }
        for (size_t index = 0; index < count; ++index) {
            take(index, list.item(index).number(0, UINT32_MAX));
        }
    };
    const std::vector<JsonField> names = report["output_registers"].items();
    std::vector<std::vector<uint64_t>> columns(names.size());
    for (const JsonField& row : report["rows"].items()) {
        words_of(row["input"], row_words, [&](size_t, uint64_t word) { set.inputs.front().bits.push_back(word); });
        words_of(row["output"], names.size(), [&](size_t column, uint64_t word) { columns[column].push_back(word); });
    }
    if (set.inputs.front().bits.empty() || names.empty()) {
        report.fail("has no results to compare");
    }
    for (size_t column = 0; column < names.size(); ++column) {
        set.arrays.push_back(column_array(names[column].text(), ValueType::b32, columns[column]));
    }
    return set;
}

ArraySet arrays_in_report(const std::string& path) {
    constexpr size_t largest_bytes = size_t{256} << 20;
    const Json json = read_json(path, largest_bytes);
    const JsonField report(json, path);
    if (report.find("floating_point_modes")) {
        return arrays_in_oracle_report(report, path);
    }
    const std::vector<JsonField> rows = report["rows"].items();
    ArraySet set{.path = path};
    for (const JsonField& input : report["inputs"].items()) {
        ArraySet::Input& column = set.inputs.emplace_back(ArraySet::Input{input["name"].text()});
        for (const JsonField& row : rows) {
            column.bits.push_back(row["inputs"][column.name].bits());
        }
    }
    for (const JsonField& output : report["outputs"].items()) {
        const std::optional<ValueType> type = find_type(output["type"].text());
        if (!type) {
            output["type"].fail("is not a PTX type");
        }
        std::vector<uint64_t> values;
        for (const JsonField& row : rows) {
            const JsonField field = row["outputs"][output["name"].text()];
            if (values.emplace_back(field.bits()) > low_bits(info(*type).bits)) {
                field.fail("is wider than its type");
            }
        }
        set.arrays.push_back(column_array(output["name"].text(), *type, values));
    }
    set.is_single = set.arrays.size() == 1;
    return set;
}

}  // namespace

ArraySet open_arrays(const std::string& path, bool at_start) {
    if (std::error_code ignored; fs::is_directory(path, ignored)) {
        return {path, is_capture(path) ? arrays_in_capture(path, at_start) : arrays_in_folder(path)};
    }
    if (lower_case(path).ends_with(".json")) {
        return arrays_in_report(path);
    }
    ArraySet set{path, arrays_in_file(path, "")};
    set.is_single = set.arrays.size() == 1;
    return set;
}

}  // namespace assay::replay
