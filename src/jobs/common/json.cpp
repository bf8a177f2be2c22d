#include "jobs/common/json.hpp"

namespace assay {

Json json_of(const std::vector<Column>& columns) {
    Json result = Json::array();
    for (const Column& column : columns) {
        result.push_back({{"name", column.name}, {"type", info(column.type).name}});
    }
    return result;
}

Json json_of_bits(const std::vector<Column>& columns, const std::vector<uint64_t>& bits) {
    Json result = Json::object();
    for (size_t index = 0; index < columns.size(); ++index) {
        result[columns[index].name] = format_bits(bits[index], columns[index].type);
    }
    return result;
}

Json json_of_row(const Rows& inputs, const Rows& outputs, size_t row) {
    Json values = Json::object();
    for (size_t column = 0; column < outputs.columns().size(); ++column) {
        const Column& output = outputs.columns()[column];
        values[output.name] = format_value(outputs.get(row, column), output.type);
    }
    return {{"inputs", json_of_bits(inputs.columns(), inputs.row(row))},
            {"outputs", json_of_bits(outputs.columns(), outputs.row(row))},
            {"values", std::move(values)}};
}

}  // namespace assay
