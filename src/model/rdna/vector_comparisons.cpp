#include "model/rdna/floats.hpp"

namespace assay::model::rdna {
namespace {

using enum Type;

/// A relation is the set of outcomes for which it holds, and its place in these lists is that set.
enum Outcome : uint32_t { below = 1, equal = 2, above = 4, unordered = 8 };

constexpr const char* integer_relations[] = {"f", "lt", "eq", "le", "gt", "ne", "ge", "t"};
constexpr const char* float_relations[] = {"f", "lt",  "eq",  "le",  "gt",  "lg",  "ge",  "o",
                                           "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "tru"};

template <typename Value>
uint32_t outcome_of(Value a, Value b) {
    return a < b ? below : (a == b ? equal : (a > b ? above : unordered));
}

template <typename Integer>
void define_integer(Operations& table, const std::string& suffix, Type type) {
    using In = std::conditional_t<sizeof(Integer) == 8, Wide, Narrow>;
    for (uint32_t outcomes = 0; outcomes < std::size(integer_relations); ++outcomes) {
        table.add(std::string("cmp_") + integer_relations[outcomes] + suffix, mask, {type, type}, [outcomes](In x) {
            return (outcome_of(static_cast<Integer>(x.a), static_cast<Integer>(x.b)) & outcomes) != 0;
        });
    }
}

/// The bit of v_cmp_class's mask: the two NaNs, and then from -infinity up to +infinity.
template <typename F>
unsigned class_of(typename F::Word x) {
    if (F::is_nan(x)) {
        return F::is_signalling(x) ? 0 : 1;
    }
    const unsigned size = F::is_zero(x) ? 0 : (F::masks.is_tiny(x) ? 1 : (F::is_infinite(x) ? 3 : 2));
    return F::format.is_negative(x) ? 5 - size : 6 + size;
}

template <typename F>
void define_float(Operations& table) {
    using In = typename F::In;
    for (uint32_t outcomes = 0; outcomes < std::size(float_relations); ++outcomes) {
        table.add(F::named(std::string("cmp_") + float_relations[outcomes]), mask, {F::type, F::type},
                  [outcomes](In x) { return (outcome_of(F::value(x.a), F::value(x.b)) & outcomes) != 0; });
    }
    table.derive(F::named("cmp_t"), F::named("cmp_tru"));
    table.add(
        F::named("cmp_class"), mask, {F::type, F::type == f16 ? b16 : b32},
        [](In x) { return x.b >> class_of<F>(x.a) & 1; }, Operation::keeps_denormals);
}

}  // namespace

void define_comparisons(Operations& table) {
    define_integer<int16_t>(table, "_i16", b16);
    define_integer<uint16_t>(table, "_u16", b16);
    define_integer<int32_t>(table, "_i32", b32);
    define_integer<uint32_t>(table, "_u32", b32);
    define_integer<int64_t>(table, "_i64", i64);
    define_integer<uint64_t>(table, "_u64", b64);
    define_float<F16>(table);
    define_float<F32>(table);
    define_float<F64>(table);
}

}  // namespace assay::model::rdna
