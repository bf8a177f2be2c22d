#include <algorithm>

#include "model/rdna/operation.hpp"
#include "number/amd/bit_searches.hpp"
#include "number/amd/integers.hpp"

namespace assay::model::rdna {
namespace {

template <typename Integer>
void define_ordinary(Operations& table, const std::string& type) {
    constexpr Type t = sizeof(Integer) == 2 ? b16 : b32;
    const auto named = [&](std::string_view stem, std::string_view other = "") {
        return std::string(stem) + '_' + type + (other.empty() ? "" : ' ' + std::string(other) + '_' + type);
    };
    const auto least = [](uint32_t a, uint32_t b) {
        return std::min(static_cast<Integer>(a), static_cast<Integer>(b));
    };
    const auto greatest = [](uint32_t a, uint32_t b) {
        return std::max(static_cast<Integer>(a), static_cast<Integer>(b));
    };
    table.add(named("add_nc", "add"), t, {t, t}, [](Narrow x) {
        return x.setting.clamps
                   ? amd::fitted<Integer>(amd::low_part<Integer>(x.a) + amd::low_part<Integer>(x.b), x.setting)
                   : x.a + x.b;
    });
    table.add(named("sub_nc", "sub"), t, {t, t}, [](Narrow x) {
        return amd::fitted<Integer>(amd::low_part<Integer>(x.a) - amd::low_part<Integer>(x.b), x.setting);
    });
    table.add(named("min"), t, {t, t}, [=](Narrow x) { return least(x.a, x.b); });
    table.add(named("max"), t, {t, t}, [=](Narrow x) { return greatest(x.a, x.b); });
    table.add(named("min3"), t, {t, t, t}, [=](Narrow x) { return least(least(x.a, x.b), x.c); });
    table.add(named("max3"), t, {t, t, t}, [=](Narrow x) { return greatest(greatest(x.a, x.b), x.c); });
    table.add(named("med3"), t, {t, t, t},
              [=](Narrow x) { return greatest(least(x.a, x.b), least(greatest(x.a, x.b), x.c)); });
    if constexpr (t == b32) {
        const std::string short_type = type.substr(0, 1);
        table.add(named("minmax"), t, {t, t, t}, [=](Narrow x) { return greatest(least(x.a, x.b), x.c); });
        table.add(named("maxmin"), t, {t, t, t}, [=](Narrow x) { return least(greatest(x.a, x.b), x.c); });
        table.add(named("mul_hi"), t, {t, t}, [](Narrow x) {
            return static_cast<uint64_t>(amd::low_part<Integer>(x.a)) *
                       static_cast<uint64_t>(amd::low_part<Integer>(x.b)) >>
                   32;
        });
        const auto product = [](Narrow x, unsigned bits) {
            return amd::low_part<Integer>(x.a, bits) * amd::low_part<Integer>(x.b, bits);
        };
        table.add(named("mul") + '_' + short_type + "24", t, {t, t},
                  [=](Narrow x) { return amd::fitted<Integer>(product(x, 24), x.setting); });
        table.add(named("mul_hi") + '_' + short_type + "24", t, {t, t}, [=](Narrow x) { return product(x, 24) >> 32; });
        for (const unsigned bits : {16, 24}) {
            const Type factor = bits == 16 ? b16 : b32;
            table.add(named("mad") + '_' + short_type + std::to_string(bits), t, {factor, factor, t}, [=](Narrow x) {
                return amd::fitted<Integer>(product(x, bits) + amd::low_part<Integer>(x.c), x.setting);
            });
        }
        table.add(named("bfe"), t, {t, t, t}, [](Narrow x) {
            const auto shifted = static_cast<uint32_t>(static_cast<Integer>(x.a) >> x.b % 32);
            return x.c % 32 == 0 ? 0 : amd::low_part<Integer>(shifted, x.c % 32);
        });
    } else {
        table.add(named("mad"), t, {t, t, t}, [](Narrow x) {
            return amd::fitted<Integer>(
                amd::low_part<Integer>(x.a) * amd::low_part<Integer>(x.b) + amd::low_part<Integer>(x.c), x.setting);
        });
    }
}

/// `sum` is the exact result of a Wide. With clamp, a carry gives the highest value and a borrow 0.
template <typename Sum>
void define_carrying(Operations& table, std::string_view names, std::initializer_list<Type> sources, Sum sum) {
    table.add_with_carry(
        names, b32, sources, [=](Wide x) { return amd::fitted<uint32_t>(static_cast<int64_t>(sum(x)), x.setting); },
        [=](Wide x) { return sum(x) > UINT32_MAX; });
}

void define_wide(Operations& table) {
    define_carrying(table, "add_co_u32", {b32, b32}, [](Wide x) { return x.a + x.b; });
    define_carrying(table, "sub_co_u32", {b32, b32}, [](Wide x) { return x.a - x.b; });
    define_carrying(table, "subrev_co_u32", {b32, b32}, [](Wide x) { return x.b - x.a; });
    define_carrying(table, "add_co_ci_u32", {b32, b32, mask}, [](Wide x) { return x.a + x.b + x.c; });
    define_carrying(table, "sub_co_ci_u32", {b32, b32, mask}, [](Wide x) { return x.a - x.b - x.c; });
    define_carrying(table, "subrev_co_ci_u32", {b32, b32, mask}, [](Wide x) { return x.b - x.a - x.c; });

    // The mask is bit 64 of the exact result.
    const auto unsigned_sum = [](Wide x) { return int128{x.a * x.b} + x.c; };
    const auto signed_sum = [](Wide x) {
        return int128{sign_extend(x.a, 32) * sign_extend(x.b, 32)} + static_cast<int64_t>(x.c);
    };
    table.add_with_carry(
        "mad_u64_u32 mad_co_u64_u32", b64, {b32, b32, b64},
        [=](Wide x) { return x.setting.clamps ? std::min<int128>(unsigned_sum(x), UINT64_MAX) : unsigned_sum(x); },
        [=](Wide x) { return unsigned_sum(x) >> 64; });
    table.add_with_carry(
        "mad_i64_i32 mad_co_i64_i32", b64, {b32, b32, i64},
        [=](Wide x) {
            return x.setting.clamps ? std::clamp<int128>(signed_sum(x), INT64_MIN, INT64_MAX) : signed_sum(x);
        },
        [=](Wide x) { return signed_sum(x) < 0; });

    table.add("lshlrev_b64", b64, {b32, b64}, [](Wide x) { return x.b << x.a % 64; });
    table.add("lshrrev_b64", b64, {b32, b64}, [](Wide x) { return x.b >> x.a % 64; });
    table.add("ashrrev_i64", b64, {b32, i64}, [](Wide x) { return static_cast<int64_t>(x.b) >> x.a % 64; });
}

void define_bitwise(Operations& table) {
    for (const Type t : {b16, b32}) {
        const std::string bits = std::to_string(bits_of(t));
        const uint32_t count_mask = bits_of(t) - 1;
        table.add("mov_b" + bits, t, {t}, [](Narrow x) { return x.a; });
        table.add("cndmask_b" + bits, t, {t, t, mask}, [](Narrow x) { return x.c != 0 ? x.b : x.a; });
        table.add("not_b" + bits, t, {t}, [](Narrow x) { return ~x.a; });
        table.add("and_b" + bits, t, {t, t}, [](Narrow x) { return x.a & x.b; });
        table.add("or_b" + bits, t, {t, t}, [](Narrow x) { return x.a | x.b; });
        table.add("xor_b" + bits, t, {t, t}, [](Narrow x) { return x.a ^ x.b; });
        table.add("lshlrev_b" + bits, t, {t, t}, [=](Narrow x) { return x.b << (x.a & count_mask); });
        table.add("lshrrev_b" + bits, t, {t, t}, [=](Narrow x) { return x.b >> (x.a & count_mask); });
    }
    table.add("ashrrev_i16", b16, {b16, b16}, [](Narrow x) { return static_cast<int16_t>(x.b) >> x.a % 16; });
    table.add("ashrrev_i32", b32, {b32, b32}, [](Narrow x) { return static_cast<int32_t>(x.b) >> x.a % 32; });
    table.add("xnor_b32", b32, {b32, b32}, [](Narrow x) { return ~(x.a ^ x.b); });
    table.add("bfrev_b32", b32, {b32}, [](Narrow x) { return amd::reversed(x.a, 32); });
    table.add("ffbh_u32 clz_i32_u32", b32, {b32}, [](Narrow x) { return amd::leading_zeros(x.a, 32); });
    table.add("ffbl_b32 ctz_i32_b32", b32, {b32}, [](Narrow x) { return amd::trailing_zeros(x.a); });
    table.add("ffbh_i32 cls_i32", b32, {b32}, [](Narrow x) { return amd::leading_signs(x.a, 32); });
    table.add("bcnt_u32_b32", b32, {b32, b32}, [](Narrow x) { return std::popcount(x.a) + x.b; });
    table.add("bfm_b32", b32, {b32, b32}, [](Narrow x) { return low_bits(x.a % 32) << x.b % 32; });

    const auto add_ternary = [&](std::string_view name, auto compute) {
        table.add(name, b32, {b32, b32, b32}, compute);
    };
    add_ternary("bfi_b32", [](Narrow x) { return (x.a & x.b) | (~x.a & x.c); });
    add_ternary("alignbit_b32", [](Narrow x) { return (uint64_t{x.a} << 32 | x.b) >> x.c % 32; });
    add_ternary("alignbyte_b32", [](Narrow x) { return (uint64_t{x.a} << 32 | x.b) >> 8 * (x.c % 4); });
    add_ternary("perm_b32", [](Narrow x) { return amd::permuted_bytes(x); });
    add_ternary("add3_u32", [](Narrow x) { return x.a + x.b + x.c; });
    add_ternary("add_lshl_u32", [](Narrow x) { return (x.a + x.b) << x.c % 32; });
    add_ternary("lshl_add_u32", [](Narrow x) { return (x.a << x.b % 32) + x.c; });
    add_ternary("lshl_or_b32", [](Narrow x) { return x.a << x.b % 32 | x.c; });
    add_ternary("and_or_b32", [](Narrow x) { return (x.a & x.b) | x.c; });
    add_ternary("or3_b32", [](Narrow x) { return x.a | x.b | x.c; });
    add_ternary("xor3_b32", [](Narrow x) { return x.a ^ x.b ^ x.c; });
    add_ternary("xad_u32", [](Narrow x) { return (x.a ^ x.b) + x.c; });
}

void define_differences(Operations& table) {
    const auto add = [&](std::string_view name, unsigned bits, bool is_masked, unsigned shift) {
        table.add(name, b32, {b32, b32, b32}, [=](Wide x) {
            return amd::fitted<uint32_t>(
                (amd::absolute_differences(x.a, x.b, bits, is_masked) << shift) + static_cast<int64_t>(x.c), x.setting);
        });
    };
    add("sad_u8", 8, false, 0);
    add("sad_hi_u8", 8, false, 16);
    add("sad_u16", 16, false, 0);
    add("sad_u32", 32, false, 0);
    add("msad_u8", 8, true, 0);
    for (const bool is_masked : {false, true}) {
        table.add(is_masked ? "mqsad_pk_u16_u8" : "qsad_pk_u16_u8", b64, {b64, b32, b64}, [=](Wide x) {
            uint64_t result = 0;
            for (unsigned part = 0; part < 4; ++part) {
                const int64_t sum = amd::absolute_differences(x.a >> 8 * part, x.b, 8, is_masked) +
                                    static_cast<int64_t>(bit_field(x.c, 16 * part, 16));
                result |= uint64_t{bit_field(amd::fitted<uint16_t>(sum, x.setting), 0, 16)} << 16 * part;
            }
            return result;
        });
    }
    // One operation for each word of the result.
    for (unsigned part = 0; part < 4; ++part) {
        table.add("mqsad_u32_u8_" + std::to_string(part), b32, {b64, b32, b32}, [=](Wide x) {
            return amd::fitted<uint32_t>(
                amd::absolute_differences(x.a >> 8 * part, x.b, 8, true) + static_cast<int64_t>(x.c), x.setting);
        });
    }
    table.add("lerp_u8", b32, {b32, b32, b32}, [](Narrow x) {
        uint32_t result = 0;
        for (unsigned first = 0; first < 32; first += 8) {
            result |= (bit_field(x.a, first, 8) + bit_field(x.b, first, 8) + bit_field(x.c, first, 1)) / 2 << first;
        }
        return result;
    });
}

/// A type such as "iu8" has each source's sign in a modifier. Its four forms end in "_uu", "_ui", "_iu" and "_ii" here.
void define_dot_products(Operations& table, unsigned bits) {
    const std::string size = std::to_string(bits);
    const std::string stem = "dot" + std::to_string(32 / bits);
    const auto add = [&](const std::string& name, bool a_is_signed, bool b_is_signed, bool sum_is_signed) {
        table.add(name, b32, {b32, b32, b32}, [=](Wide x) {
            const auto field = [](uint64_t word, unsigned count, bool is_signed) {
                return is_signed ? sign_extend(word, count) : static_cast<int64_t>(bit_field(word, 0, count));
            };
            int64_t sum = field(x.c, 32, sum_is_signed);
            for (unsigned first = 0; first < 32; first += bits) {
                sum += field(x.a >> first, bits, a_is_signed) * field(x.b >> first, bits, b_is_signed);
            }
            return sum_is_signed ? amd::fitted<int32_t>(sum, x.setting) : amd::fitted<uint32_t>(sum, x.setting);
        });
    };
    add(stem + "_i32_i" + size, true, true, true);
    add(stem + "_u32_u" + size, false, false, false);
    const std::string mixed = stem + "_i32_iu" + size + '_';
    for (const char* signs : {"uu", "ui", "iu", "ii"}) {
        add(mixed + signs, signs[0] == 'i', signs[1] == 'i', true);
    }
}

}  // namespace

void define_integers(Operations& table) {
    define_ordinary<int16_t>(table, "i16");
    define_ordinary<uint16_t>(table, "u16");
    define_ordinary<int32_t>(table, "i32");
    define_ordinary<uint32_t>(table, "u32");
    table.add("subrev_nc_u32", b32, {b32, b32},
              [](Narrow x) { return amd::fitted<uint32_t>(int64_t{x.b} - x.a, x.setting); });
    table.add("mul_lo_u32", b32, {b32, b32}, [](Narrow x) { return x.a * x.b; });
    table.add("mul_lo_u16", b16, {b16, b16},
              [](Narrow x) { return amd::fitted<uint16_t>(int64_t{x.a} * x.b, x.setting); });
    define_wide(table);
    define_bitwise(table);
    define_differences(table);
    for (const unsigned bits : {4, 8, 16}) {
        define_dot_products(table, bits);
    }
    table.derive("dot4c_i32_i8", "dot4_i32_i8", Operation::accumulates);
}

}  // namespace assay::model::rdna
