#include <algorithm>

#include "model/rdna/operation.hpp"
#include "number/amd/bit_searches.hpp"
#include "support/text.hpp"

namespace assay::model::rdna {
namespace {

/// One wave's operands, zero-extended.
struct Values {
    uint64_t a = 0;
    uint64_t b = 0;
    uint64_t old = 0;  ///< The destination.
    bool scc = false;  ///< An operation may change it.
};

/// The same for neighbouring waves.
struct Columns {
    const uint64_t* a = nullptr;
    const uint64_t* b = nullptr;
    uint64_t* results = nullptr;  ///< They start as the destination.
    uint32_t* scc = nullptr;
    size_t waves = 0;
};

/// Made of a function of Values.
struct Computation {
    template <typename Compute>
    Computation(const Compute& compute)
        : for_each([compute](Columns columns) {
              for (size_t wave = 0; wave < columns.waves; ++wave) {
                  Values values{columns.a[wave], columns.b[wave], columns.results[wave], columns.scc[wave] != 0};
                  columns.results[wave] = compute(values);
                  columns.scc[wave] = values.scc ? 1 : 0;
              }
          }) {}

    std::function<void(Columns)> for_each;
};

struct ScalarOperation {
    enum class Scc : uint8_t { own, is_not_zero };

    std::optional<Type> result;
    std::vector<Type> sources;
    Computation compute;
    Scc scc = Scc::own;
};

constexpr auto is_not_zero = ScalarOperation::Scc::is_not_zero;

/// By mnemonic without "s_", under every generation's name.
class Table {
public:
    Table() {
        add_arithmetic();
        add_fields();
        for (const Type type : {b32, b64}) {
            add_logic(type);
            add_bits(type);
        }
        add_comparisons<int32_t>("i32", b32);
        add_comparisons<uint32_t>("u32", b32);
        add_comparisons<uint64_t>("u64", b64);
    }

    [[nodiscard]] const ScalarOperation* find(std::string_view name) const {
        const auto found = by_name_.find(name);
        return found == by_name_.end() ? nullptr : &found->second;
    }

private:
    /// `names` are apart by spaces. A # in them stands for the first source's width.
    void add(std::string names, const ScalarOperation& operation) {
        for (size_t at = 0; (at = names.find('#')) != std::string::npos;) {
            names.replace(at, 1, std::to_string(bits_of(operation.sources.front())));
        }
        for (const std::string_view name : words(names)) {
            by_name_.emplace(name, operation);
        }
    }

    void add_arithmetic() {
        const auto carrying = [this](const char* names, uint64_t (*sum)(const Values&)) {
            add(names, {b32, {b32, b32}, [sum](Values& x) {
                            const uint64_t exact = sum(x);
                            x.scc = exact > UINT32_MAX;
                            return exact;
                        }});
        };
        carrying("add_u32 add_co_u32", [](const Values& x) { return x.a + x.b; });
        carrying("sub_u32 sub_co_u32", [](const Values& x) { return x.a - x.b; });
        carrying("addc_u32 add_co_ci_u32", [](const Values& x) { return x.a + x.b + (x.scc ? 1 : 0); });
        carrying("subb_u32 sub_co_ci_u32", [](const Values& x) { return x.a - x.b - (x.scc ? 1 : 0); });
        carrying("lshl1_add_u32", [](const Values& x) { return (x.a << 1) + x.b; });
        carrying("lshl2_add_u32", [](const Values& x) { return (x.a << 2) + x.b; });
        carrying("lshl3_add_u32", [](const Values& x) { return (x.a << 3) + x.b; });
        carrying("lshl4_add_u32", [](const Values& x) { return (x.a << 4) + x.b; });
        for (const int64_t sign : {1, -1}) {
            add(sign > 0 ? "add_i32 add_co_i32" : "sub_i32 sub_co_i32",
                {b32, {b32, b32}, [sign](Values& x) {
                     const int64_t exact = sign_extend(x.a, 32) + sign * sign_extend(x.b, 32);
                     x.scc = exact != sign_extend(exact, 32);
                     return exact;
                 }});
        }
        const auto choosing = [this](const char* name, bool (*takes_a)(const Values&)) {
            add(name, {b32, {b32, b32}, [takes_a](Values& x) { return (x.scc = takes_a(x)) ? x.a : x.b; }});
        };
        choosing("min_i32", [](const Values& x) { return sign_extend(x.a, 32) < sign_extend(x.b, 32); });
        choosing("max_i32", [](const Values& x) { return sign_extend(x.a, 32) > sign_extend(x.b, 32); });
        choosing("min_u32", [](const Values& x) { return x.a < x.b; });
        choosing("max_u32", [](const Values& x) { return x.a > x.b; });
        add("mul_i32", {b32, {b32, b32}, [](Values& x) { return x.a * x.b; }});
        add("mul_hi_u32", {b32, {b32, b32}, [](Values& x) { return x.a * x.b >> 32; }});
        add("mul_hi_i32",
            {b32, {b32, b32}, [](Values& x) { return sign_extend(x.a, 32) * sign_extend(x.b, 32) >> 32; }});
        add("abs_i32", {b32, {b32}, [](Values& x) { return std::abs(sign_extend(x.a, 32)); }, is_not_zero});
        add("absdiff_i32",
            {b32, {b32, b32}, [](Values& x) { return std::abs(sign_extend(x.a - x.b, 32)); }, is_not_zero});
        add("add_nc_u64", {b64, {b64, b64}, [](Values& x) { return x.a + x.b; }});
        add("sub_nc_u64", {b64, {b64, b64}, [](Values& x) { return x.a - x.b; }});
        add("mul_u64", {b64, {b64, b64}, [](Values& x) { return x.a * x.b; }});
    }

    void add_fields() {
        add("sext_i32_i8", {b32, {b32}, [](Values& x) { return sign_extend(x.a, 8); }});
        add("sext_i32_i16", {b32, {b32}, [](Values& x) { return sign_extend(x.a, 16); }});
        for (const std::string halves : {"ll", "lh", "hl", "hh"}) {
            add("pack_" + halves + "_b32_b16", {b32, {b32, b32}, [halves](Values& x) {
                                                    return bit_field(x.a, halves[0] == 'h' ? 16 : 0, 16) |
                                                           bit_field(x.b, halves[1] == 'h' ? 16 : 0, 16) << 16;
                                                }});
        }
        add("bitreplicate_b64_b32", {b64, {b32}, [](Values& x) {
                                         uint64_t result = 0;
                                         for (unsigned bit = 0; bit < 64; ++bit) {
                                             result |= bit_field(x.a, bit / 2, 1) << bit;
                                         }
                                         return result;
                                     }});
    }

    void add_logic(Type t) {
        const auto logic = [&](const char* names, uint64_t (*compute)(Values&)) {
            add(names, {t, {t, t}, compute, is_not_zero});
        };
        logic("and_b#", [](Values& x) { return x.a & x.b; });
        logic("or_b#", [](Values& x) { return x.a | x.b; });
        logic("xor_b#", [](Values& x) { return x.a ^ x.b; });
        logic("andn1_b# and_not0_b#", [](Values& x) { return ~x.a & x.b; });
        logic("andn2_b# and_not1_b#", [](Values& x) { return x.a & ~x.b; });
        logic("orn1_b# or_not0_b#", [](Values& x) { return ~x.a | x.b; });
        logic("orn2_b# or_not1_b#", [](Values& x) { return x.a | ~x.b; });
        logic("nand_b#", [](Values& x) { return ~(x.a & x.b); });
        logic("nor_b#", [](Values& x) { return ~(x.a | x.b); });
        logic("xnor_b#", [](Values& x) { return ~(x.a ^ x.b); });
        add("not_b#", {t, {t}, [](Values& x) { return ~x.a; }, is_not_zero});
        add("mov_b#", {t, {t}, [](Values& x) { return x.a; }});
        add("cmov_b#", {t, {t}, [](Values& x) { return x.scc ? x.a : x.old; }});
        add("cselect_b#", {t, {t, t}, [](Values& x) { return x.scc ? x.a : x.b; }});
    }

    void add_bits(Type t) {
        const unsigned bits = bits_of(t);
        const Type signed_type = t == b64 ? i64 : b32;
        const std::string width = std::to_string(bits);
        add("lshl_b#", {t, {t, b32}, [=](Values& x) { return x.a << x.b % bits; }, is_not_zero});
        add("lshr_b#", {t, {t, b32}, [=](Values& x) { return x.a >> x.b % bits; }, is_not_zero});
        add("ashr_i#",
            {t, {signed_type, b32}, [=](Values& x) { return sign_extend(x.a, bits) >> x.b % bits; }, is_not_zero});
        add("bfm_b" + width, {t, {b32, b32}, [=](Values& x) { return low_bits(x.a % bits) << x.b % bits; }});
        add("bfe_u#",
            {t, {t, b32}, [=](Values& x) { return bit_field(x.a, x.b % bits, bit_field(x.b, 16, 7)); }, is_not_zero});
        add("bfe_i#", {t,
                       {signed_type, b32},
                       [=](Values& x) {
                           const unsigned count = std::min<unsigned>(bit_field(x.b, 16, 7), 64);
                           return count == 0 ? 0 : sign_extend(sign_extend(x.a, bits) >> x.b % bits, count);
                       },
                       is_not_zero});
        add("brev_b#", {t, {t}, [=](Values& x) { return amd::reversed(x.a, bits); }});
        add("bcnt1_i32_b#", {b32, {t}, [](Values& x) { return std::popcount(x.a); }, is_not_zero});
        add("bcnt0_i32_b#", {b32, {t}, [=](Values& x) { return bits - std::popcount(x.a); }, is_not_zero});
        add("ff1_i32_b# ctz_i32_b#", {b32, {t}, [](Values& x) { return amd::trailing_zeros(x.a); }});
        add("ff0_i32_b#", {b32, {t}, [=](Values& x) { return amd::trailing_zeros(~x.a & low_bits(bits)); }});
        add("flbit_i32_b# clz_i32_u#", {b32, {t}, [=](Values& x) { return amd::leading_zeros(x.a, bits); }});
        add(t == b32 ? "flbit_i32 cls_i32" : "flbit_i32_i64 cls_i32_i64",
            {b32, {signed_type}, [=](Values& x) { return amd::leading_signs(x.a, bits); }});
        for (const uint64_t value : {0, 1}) {
            const std::string suffix = std::to_string(value) + "_b" + width;
            add("bitset" + suffix,
                {t, {b32}, [=](Values& x) { return (x.old & ~(uint64_t{1} << x.a % bits)) | value << x.a % bits; }});
            add("bitcmp" + suffix,
                {std::nullopt, {t, b32}, [=](Values& x) { return x.scc = bit_field(x.a, x.b % bits, 1) == value; }});
        }
        for (const bool fills_quads : {false, true}) {
            add(fills_quads ? "wqm_b#" : "quadmask_b#",
                {t,
                 {t},
                 [=](Values& x) {
                     uint64_t result = 0;
                     for (unsigned quad = 0; quad < bits / 4; ++quad) {
                         result |= bit_field(x.a, 4 * quad, 4) == 0
                                       ? 0
                                       : (fills_quads ? low_bits(4) << 4 * quad : uint64_t{1} << quad);
                     }
                     return result;
                 },
                 is_not_zero});
        }
    }

    template <typename Integer>
    void add_comparisons(const std::string& type, Type t) {
        const auto compare = [&](const std::string& relation, auto holds) {
            add("cmp_" + relation + '_' + type, {std::nullopt, {t, t}, [=](Values& x) {
                                                     return x.scc = holds(static_cast<Integer>(x.a),
                                                                          static_cast<Integer>(x.b));
                                                 }});
        };
        compare("eq", std::equal_to());
        compare("lg", std::not_equal_to());
        compare("gt", std::greater());
        compare("ge", std::greater_equal());
        compare("lt", std::less());
        compare("le", std::less_equal());
    }

    std::map<std::string, ScalarOperation, std::less<>> by_name_;
};

bool remove_part(std::string& text, std::string_view part) {
    const size_t at = text.find(part);
    if (at != std::string::npos) {
        text.erase(at, part.size());
    }
    return at != std::string::npos;
}

/// The forms with a 16-bit constant, as the plain ones.
void expand_short_form(std::string& name, std::vector<Operand>& operands) {
    const size_t end = name.find('_');
    if (end == std::string::npos || name[end - 1] != 'k' || name.starts_with("pack") || name.starts_with("quadmask") ||
        name.starts_with("fma") || operands.size() != 2) {
        return;
    }
    operands.back().integer =
        name.ends_with("i32") ? sign_extend(operands.back().integer, 16) : operands.back().integer;
    name.erase(end - 1, 1);
    if (name.ends_with("mov_i32")) {
        name.replace(name.size() - 3, 1, "b");
    } else if (!name.starts_with("cmp")) {
        operands.insert(operands.begin(), Operand(operands.front()));
    }
}

/// The waves mostly have the same operands.
std::optional<Values> common_values(const Run& run, const Uniform& a, const Uniform& b, unsigned to,
                                    unsigned registers) {
    const std::optional<uint64_t> first = a.common_to(run);
    const std::optional<uint64_t> second = first ? b.common_to(run) : std::nullopt;
    const std::optional<uint64_t> old = second ? run.common_value(to, registers) : std::nullopt;
    const std::optional<uint64_t> scc = old ? run.common_value(scalar::scc, 1) : std::nullopt;
    return first && second && old && scc ? std::optional(Values{*first, *second, *old, *scc != 0}) : std::nullopt;
}

std::optional<Effect> lower_integer(const Instruction& instruction) {
    static const Table table;
    std::string name = instruction.name.substr(2);
    std::vector<Operand> operands = instruction.operands;
    expand_short_form(name, operands);

    // These work on EXEC, and give the destination its old or its new value.
    const bool saves_exec = remove_part(name, "_saveexec");
    const bool writes_exec = remove_part(name, "_wrexec") || saves_exec;
    const ScalarOperation* operation = table.find(name);
    if (operation == nullptr) {
        return std::nullopt;
    }
    const unsigned registers = bits_of(operation->result.value_or(b32)) / 32;
    if (writes_exec) {
        operands.push_back({Operand::Kind::scalar, scalar::exec, registers});
    }
    const size_t first_source = operation->result ? 1 : 0;
    if (operands.size() != first_source + operation->sources.size()) {
        lacks_form();
    }
    const unsigned to = operation->result ? scalar_register(operands.front()) : scalar::null;
    const Uniform a(operands[first_source], operation->sources.front());
    const Uniform b(operands.back(), operation->sources.back());
    const auto act = [=](Run& run) {
        const auto compute = [&](Columns columns) {
            operation->compute.for_each(columns);
            for (size_t wave = 0; operation->scc == is_not_zero && wave < columns.waves; ++wave) {
                columns.scc[wave] = bit_field(columns.results[wave], 0, 32 * registers) != 0 ? 1 : 0;
            }
        };
        if (std::optional<Values> common = common_values(run, a, b, to, registers)) {
            uint64_t result = common->old;
            uint32_t scc = common->scc ? 1 : 0;
            compute({&common->a, &common->b, &result, &scc, 1});
            run.set_all(scalar::scc, 1, scc);
            run.set_all(to, registers, saves_exec ? common->b : result);
            return run.set_all(writes_exec ? scalar::exec : scalar::null, registers, result);
        }
        const uint64_t* const second = b.in_each(run);
        uint64_t* const results = run.get_each(to, registers);
        compute({a.in_each(run), second, results, run.scalar(scalar::scc), run.waves});
        run.set_each(to, registers, saves_exec ? second : results);
        if (writes_exec) {
            run.set_each(scalar::exec, registers, results);
        }
    };
    return Effect{[act](Run& run) { vectorised([&] { act(run); }); }};
}

/// From gfx1150 on, the scalar unit has some of the vector unit's float operations.
std::optional<Effect> lower_float(const Instruction& instruction) {
    std::string name = instruction.name.substr(2);
    const unsigned first_bit = remove_part(name, "_hi") ? 16 : 0;
    const Operation* operation = name.find("f32") != std::string::npos || name.find("f16") != std::string::npos
                                     ? Operations::all().find(name)
                                     : nullptr;
    if (operation == nullptr) {
        return std::nullopt;
    }
    const bool compares = operation->result == mask;
    std::vector<Uniform> sources;
    for (const Type type : operation->sources) {
        const size_t index = sources.size() + (compares ? 0 : 1);
        sources.emplace_back(instruction.operand(index == instruction.operands.size() ? 0 : index), type);
    }
    return Effect{[=, to = compares ? scalar::scc : scalar_register(instruction.operand(0))](Run& run) {
        for (size_t wave = 0; wave < run.waves; ++wave) {
            std::array<uint64_t, 4> values{};
            std::ranges::transform(sources, values.begin(),
                                   [&](const Uniform& source) { return source.in(run, wave) >> first_bit; });
            run.set(to, 1, wave, compute_one(*operation, values, run.mode));
        }
    }};
}

}  // namespace

std::optional<Effect> lower_scalar(const Site& site) {
    if (!site.instruction.name.starts_with("s_")) {
        return std::nullopt;
    }
    std::optional<Effect> step = lower_integer(site.instruction);
    return step ? step : lower_float(site.instruction);
}

}  // namespace assay::model::rdna
