#pragma once

#include <span>
#include <string_view>

namespace assay::ptx {

/// Groups instructions by what they touch. The model has one file of semantics for each.
enum class Family {
    // A thread's results depend on its own operands alone.
    move,
    integer,
    bits,
    video,
    floating,
    special_function,
    compare,
    convert,
    // These involve other threads, memory or the flow of control.
    control,
    memory,
    atomic,
    warp,
    barrier,
    mbarrier,
    matrix_move,
    mma,
    wmma,
    wgmma,
    wide,
    bulk,
    cluster,
    driver,
};

std::string_view name(Family family);

constexpr bool is_per_thread(Family family) {
    return family < Family::control;
}

/// One line of the instruction table. Operand inference, validation, the model and the Hopper suite all read it.
///
/// `syntax` is the opcode and then one slot for each modifier, in the manual's order:
///     rn|rz     one of these        rn|rz?   or none        $round   a set from `modifier_set`
///     :f32|f64  a type; the operands refer to the types by position, from 0
///     ^row|col  a modifier whose order among those marked ^ matters; the others may come in any order
///
/// `operands` has one word for each operand: marks, then a type's position or name, then endings.
///     >  written     +  read and written     _  may be the sink     #  a constant     !  may be inverted
///     ~  the register may be wider           &  may be a variable or special register
///     .  may have a byte or half selector    -  may be negated      *  twice as wide as the type
///     {N}  a vector of N; {v} as long as the .vN or .xN modifier says; {A} {B} {C} a matrix fragment
///     []  an address, in the first state space that the form names; [global] or [shared] in that one
///     [box]  a tensor map and its coordinates     {o}  the offsets of im2col     label  a label
///     |pred  may be followed by a predicate that is written        ?  may be left out
struct TableRow {
    Family family;
    std::string_view syntax;
    std::string_view operands;
};

std::span<const TableRow> instruction_table();

/// Instructions that need clusters, tensor maps or the driver, and so have no probes in the Hopper suite.
std::span<const TableRow> unprobed_table();

/// The opcode of the calls that a module leaves to the driver. No text can have it.
inline constexpr std::string_view driver_call = "<call>";

/// Instructions that steer only caches, registers or profilers, and so have no result that could be recorded.
std::span<const TableRow> hint_table();
bool is_hint(const TableRow& row);

/// The alternatives of a set such as "$round", with bars between them.
std::string_view modifier_set(std::string_view name);

}  // namespace assay::ptx
