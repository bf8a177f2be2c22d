#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "assay/value_type.hpp"
#include "lang/ptx/syntax.hpp"
#include "lang/ptx/table.hpp"

namespace assay::ptx {

/// What one operand of a form must be.
struct OperandRule {
    enum class Shape { scalar, vector, address, label, box };

    Shape shape = Shape::scalar;
    ValueType type = ValueType::b32;  ///< Of each register.
    unsigned length = 1;              ///< Of a vector, or of a box's coordinates.
    Space space = Space::generic;     ///< Of an address.
    bool read = true;
    bool written = false;
    bool optional = false;
    bool constant_only = false;
    bool may_be_sink = false;
    bool may_be_inverted = false;
    bool may_be_negated = false;
    bool may_be_wider = false;
    bool may_be_symbol = false;
    bool may_have_selector = false;
    bool may_have_predicate = false;
};

struct MatrixShape {
    unsigned m = 0;
    unsigned n = 0;
    unsigned k = 0;
};

/// An opcode with a choice of modifiers, as one row of the table allows it.
struct Form {
    const TableRow* row = nullptr;
    std::string name;  ///< With the modifiers in the table's order, such as "add.rn.ftz.f32".
    std::string opcode;
    std::vector<std::string> modifiers;  ///< All but the types.
    std::vector<std::string> types;
    std::vector<OperandRule> operands;

    [[nodiscard]] Family family() const { return row->family; }
    [[nodiscard]] bool has(std::string_view modifier) const;

    /// The first of `choices` that the form has, or nothing.
    [[nodiscard]] std::string_view which(std::initializer_list<std::string_view> choices) const;

    /// Types narrower than a byte are no ValueType; `type_bits` serves for those too.
    [[nodiscard]] ValueType type(size_t position = 0) const;

    /// From a modifier such as m16n8k16.
    [[nodiscard]] MatrixShape shape() const;
    [[nodiscard]] bool is_sparse() const { return !which({"sp", "sp::ordered_metadata"}).empty(); }
};

/// The first state space that a form names; generic if none.
Space space_of(const Form& form);

/// The form's name without the hints on memory ordering and caches, which cannot change one thread's result.
std::string name_without_hints(const Form& form);

unsigned type_bits(std::string_view type);

/// The forms that `instruction` (such as "add.rn.f32") can be; they differ in their operands.
std::vector<Form> find_forms(std::string_view instruction);

/// Every form of a row.
std::vector<Form> all_forms(const TableRow& row);

/// Says what about `instruction` the table does not know, and what it knows that is close.
std::string explain_unknown(std::string_view instruction);

}  // namespace assay::ptx
