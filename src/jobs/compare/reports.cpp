#include "jobs/compare/reports.hpp"

#include <algorithm>

#include "io/json_reader.hpp"
#include "support/bits.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"
#include "support/text_reader.hpp"

namespace assay::replay {
namespace {

constexpr size_t largest_bytes = size_t{256} << 20;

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

ArraySet arrays_of_oracle(const JsonWithList& json, const std::string& path) {
    constexpr size_t row_words = 4;
    const JsonField report = json.head();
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
    json.for_each_item([&](const JsonField& row) {
        words_of(row["input"], row_words, [&](size_t, uint64_t word) { set.inputs.front().bits.push_back(word); });
        words_of(row["output"], names.size(), [&](size_t column, uint64_t word) { columns[column].push_back(word); });
    });
    if (set.inputs.front().bits.empty() || names.empty()) {
        report.fail("has no results to compare");
    }
    for (size_t column = 0; column < names.size(); ++column) {
        set.arrays.push_back(column_array(names[column].text(), ValueType::b32, columns[column]));
    }
    return set;
}

ArraySet arrays_of_run(const JsonWithList& json, const std::string& path) {
    struct Output {
        std::string name;
        ValueType type;
        std::vector<uint64_t> bits;
    };
    const JsonField report = json.head();
    ArraySet set{.path = path};
    for (const JsonField& input : report["inputs"].items()) {
        set.inputs.push_back({input["name"].text()});
    }
    std::vector<Output> outputs;
    for (const JsonField& output : report["outputs"].items()) {
        const std::optional<ValueType> type = find_type(output["type"].text());
        if (!type) {
            output["type"].fail("is not a type such as f32");
        }
        outputs.push_back({output["name"].text(), *type});
    }
    json.for_each_item([&](const JsonField& row) {
        for (ArraySet::Input& input : set.inputs) {
            input.bits.push_back(row["inputs"][input.name].bits());
        }
        for (Output& output : outputs) {
            const JsonField field = row["outputs"][output.name];
            if (output.bits.emplace_back(field.bits()) > low_bits(info(output.type).bits)) {
                field.fail("is wider than its type");
            }
        }
    });
    for (const Output& output : outputs) {
        set.arrays.push_back(column_array(output.name, output.type, output.bits));
    }
    set.is_single = set.arrays.size() == 1;
    return set;
}

}  // namespace

ArraySet arrays_in_report(const std::string& path) {
    const JsonWithList json(read_text_file(path, largest_bytes), path, "rows");
    return json.head().find("floating_point_modes") ? arrays_of_oracle(json, path) : arrays_of_run(json, path);
}

}  // namespace assay::replay
