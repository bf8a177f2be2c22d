#pragma once

// PTX as it was written, before any name is looked up.

#include <optional>
#include <string>
#include <vector>

#include "assay/device.hpp"
#include "lang/ptx/literal.hpp"

namespace assay::ptx {

enum class Space : uint8_t { generic, reg, global, shared, local, constant, param };

/// The space that a modifier or directive such as "shared::cta" names.
std::optional<Space> find_space(std::string_view word);

struct Argument {
    enum class Kind {
        name,     ///< `name`, with `offset`
        literal,  ///< `literal`
        address,  ///< [`name` + `offset`], where the name may be missing
        element,  ///< `name`[`offset`], with any register of the index in `elements`
        vector,   ///< {`elements`}
        pair,     ///< `elements`[0]|`elements`[1]
        list,     ///< (`elements`), in a call
    };

    Kind kind = Kind::name;
    Place place;
    std::string name;
    bool inverted = false;  ///< !name
    bool negated = false;   ///< -name
    int64_t offset = 0;
    Literal literal;
    std::vector<Argument> elements;
    bool has_offset = false;
    uint64_t mask = 0;  ///< Of an initial value that is one byte of another, as in 0xff00(name).
};

struct Variable {
    Place place;
    std::string name;
    Space space = Space::reg;
    std::string type;            ///< Without the dot.
    unsigned element_bytes = 0;  ///< 0 for a predicate.
    unsigned vector_length = 1;
    unsigned alignment = 1;
    uint64_t elements = 1;                 ///< Of all array dimensions together; 0 for [].
    uint64_t name_count = 0;               ///< N in name<N>.
    std::vector<Argument> initial_values;  ///< generic(name) has the kind `address`.
    bool is_external = false;
    std::string obstacle;      ///< Why an instruction that assay knows cannot use it; mostly empty.
    bool is_128_bits = false;  ///< A register of .b128, which is kept as a vector of two .b64.

    [[nodiscard]] Variable without_initial_values() const {
        return {place,     name,     space,      type, element_bytes, vector_length,
                alignment, elements, name_count, {},   is_external,   obstacle};
    }
    [[nodiscard]] uint64_t bytes() const { return elements * vector_length * element_bytes; }
};

struct Statement {
    enum class Kind { instruction, label, declaration, branch_targets, open_scope, close_scope, pragma };

    Kind kind = Kind::instruction;
    Place place;
    std::string text;  ///< The whole statement on one line, without comments.
    std::string name;  ///< The opcode with its modifiers, or the label.
    std::optional<Argument> guard;
    std::vector<Argument> arguments;
    std::vector<Variable> variables;
    bool is_seen_everywhere = false;  ///< A label in every scope; a declaration throughout its own.
};

struct Function {
    std::string name;
    bool is_kernel = false;
    std::vector<Variable> results;
    std::vector<Variable> parameters;
    std::optional<Dim3> required_group;
    std::optional<Dim3> largest_group;
    std::vector<Statement> body;
    Place place;
    std::optional<Dim3> required_cluster;
    std::optional<uint32_t> largest_cluster;
    bool needs_cluster = false;
    bool grid_counts_clusters = false;
};

struct ModuleSyntax {
    std::pair<unsigned, unsigned> version;
    std::string target;
    std::vector<Variable> variables;
    std::vector<Function> functions;  ///< Those that have a body.
};

/// Statements with no function around them. The last semicolon may be missing.
std::vector<Statement> parse_statements(const Source& source);

ModuleSyntax parse_module(const Source& source);

}  // namespace assay::ptx
