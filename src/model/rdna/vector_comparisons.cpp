#include "model/rdna/floats.hpp"
#include "number/amd/comparisons.hpp"

namespace assay::model::rdna {
namespace {

/// A comparison's place in these lists is its set of Relations.
constexpr const char* integer_relations[] = {"f", "lt", "eq", "le", "gt", "ne", "ge", "t"};
constexpr const char* float_relations[] = {"f", "lt",  "eq",  "le",  "gt",  "lg",  "ge",  "o",
                                           "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "tru"};

template <typename Integer>
void define_integer(Operations& table, const std::string& suffix, Type type) {
    using In = std::conditional_t<sizeof(Integer) == 8, Wide, Narrow>;
    for (uint32_t outcomes = 0; outcomes < std::size(integer_relations); ++outcomes) {
        table.add(std::string("cmp_") + integer_relations[outcomes] + suffix, mask, {type, type}, [outcomes](In x) {
            return (amd::outcome_of(static_cast<Integer>(x.a), static_cast<Integer>(x.b)) & outcomes) != 0;
        });
    }
}

template <typename F>
void define_float(Operations& table) {
    using In = typename F::In;
    for (uint32_t outcomes = 0; outcomes < std::size(float_relations); ++outcomes) {
        table.add(named<F>(std::string("cmp_") + float_relations[outcomes]), mask, {type_of<F>, type_of<F>},
                  [outcomes](In x) { return (amd::outcome_of(F::value(x.a), F::value(x.b)) & outcomes) != 0; });
    }
    table.derive(named<F>("cmp_t"), named<F>("cmp_tru"));
    table.add(
        named<F>("cmp_class"), mask, {type_of<F>, type_of<F> == f16 ? b16 : b32},
        [](In x) { return x.b >> amd::class_of<F>(x.a) & 1; }, Operation::keeps_denormals);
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
