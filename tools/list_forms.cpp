// Prints every form of the instruction table as a line of JSON, for the tools that make the suite and the docs.

#include <cstdio>

#include "jobs/common/json.hpp"
#include "lang/ptx/form.hpp"
#include "model/ptx/evidence.hpp"

namespace {

using namespace assay;

Json json_of(const ptx::OperandRule& rule) {
    constexpr std::string_view shapes[] = {"scalar", "vector", "address", "label", "box"};
    return {{"shape", shapes[static_cast<size_t>(rule.shape)]},
            {"type", info(rule.type).name},
            {"bits", info(rule.type).bits},
            {"length", rule.length},
            {"read", rule.read},
            {"written", rule.written},
            {"optional", rule.optional},
            {"constant", rule.constant_only},
            {"paired", rule.may_have_predicate}};
}

void print_forms() {
    for (const ptx::TableRow& row : ptx::instruction_table()) {
        for (const ptx::Form& form : ptx::all_forms(row)) {
            Json line = {{"name", form.name},
                         {"key", name_without_hints(form)},
                         {"family", name(row.family)},
                         {"types", form.types},
                         {"verification", name(model::verification_of(form))},
                         {"operands", Json::array()}};
            for (const ptx::OperandRule& rule : form.operands) {
                line["operands"].push_back(json_of(rule));
            }
            std::puts(json_text(line, -1).c_str());
        }
    }
}

}  // namespace

int main() try { print_forms(); } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
