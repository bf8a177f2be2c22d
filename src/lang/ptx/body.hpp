#pragma once

// A function's statements with every name looked up and every instruction checked against the table.

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lang/ptx/form.hpp"
#include "lang/ptx/syntax.hpp"

namespace assay::ptx {

struct Register {
    std::string name;
    Place place;
    unsigned bits = 0;
    std::optional<ValueType> declared_type;  ///< Nothing for a name that a snippet just uses.
    bool in_outer_scope = true;
    bool is_half_of_128 = false;  ///< It has no name of its own in PTX.
};

/// One register, constant or address in an operand.
struct Value {
    enum class Kind {
        sink,
        reg,       ///< `index` into the registers
        constant,  ///< `bits`
        variable,  ///< `index` into the variables: its address
        special,   ///< `name`, such as "%tid.x"
    };

    Kind kind = Kind::sink;
    ValueType type = ValueType::b32;  ///< As the instruction reads or writes it.
    size_t index = 0;
    uint64_t bits = 0;  ///< For a register or variable, an offset to add.
    std::string name;   ///< For a register, its byte or half selector without the dot.
    bool inverted = false;
    bool negated = false;
    bool read = false;
    bool written = false;
};

/// A scalar or address has one value; "d|p" has two. A box has its map, and then its coordinates.
using Operand = std::vector<Value>;

struct Operation {
    Place place;
    std::shared_ptr<const Form> form;  ///< Null for an instruction that is left to the device's compiler.
    std::optional<Value> guard;
    std::vector<Operand> operands;
    std::vector<size_t> targets;        ///< Of a branch: indices of operations, or their count for the end.
    std::optional<Value> cache_policy;  ///< The last operand under .L2::cache_hint. The form is that without.
};

struct Body {
    std::vector<Register> registers;  ///< Only those that are used.
    std::vector<Variable> variables;  ///< Those given from outside come first.
    std::vector<Operation> operations;
};

struct ResolveOptions {
    /// An undeclared name becomes a register, as wide as its instructions need.
    bool infer_registers = false;

    /// An instruction that the table rejects is kept, if all its names are known.
    bool keep_unknown_instructions = false;

    /// Registers to list even if no instruction uses them.
    std::vector<std::string> wanted_registers;
};

Body resolve(const Source& source, std::span<const Statement> statements, std::span<const Variable> outer_variables,
             const ResolveOptions& options = {});

}  // namespace assay::ptx
