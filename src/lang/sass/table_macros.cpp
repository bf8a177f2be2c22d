// The lists that rows of the table share.

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "lang/sass/table.hpp"

namespace assay::sass {
namespace {

using NamesByValue = std::map<unsigned, std::string>;

// clang-format off
constexpr std::pair<std::string_view, std::string_view> plain_macros[] = {
    {"signed", "73:U32|"},
    {"order", "76-78:F|LT|EQ|LE|GT|NE|GE|T"},
    {"between", "LT|EQ|LE|GT|NE|GE|NUM|NAN|LTU|EQU|LEU|GTU|NEU|GEU"},
    {"relation", "76-79:F|$between|T"},
    {"logic", "74-75:AND|OR|XOR"},
    {"simd", "72-73+76:U32||U16x2|S16x2|?|RELU|?|S16x2.RELU"},
    {"round", "78-79:|RM|RP|RZ"},
    {"whole", "78-79:|FLOOR|CEIL|TRUNC"},
    {"nearest_or_zero", "79-80:|?|?|RZ"},
    {"clamps", "77:|SATFINITE 75:|RELU"},
    {"shuffle", "58-59:IDX|UP|DOWN|BFLY"},
    {"size", "73-75:U8|S8|U16|S16||64|128"},
    {"eviction", "84-86:EF||EL|LU|EU|NA"},
    {"strength", "77-80:|?|?|?|CONSTANT|STRONG.SM|?|STRONG.GPU|MMIO.GPU|?|STRONG.SYS|?|MMIO.SYS"},
    {"load", "E 72=1 $eviction 68-69:|LTC64B|LTC128B|LTC256B $size $strength"},
    {"store", "E 72=1 $eviction $size $strength"},
    {"copy", "E 81:BYPASS| $eviction 71-72:|LTC64B|LTC128B|LTC256B 73-75:?|?|?|?||64|128 82:|ZFILL"},
    {"updates", "ADD|MIN|MAX|INC|DEC|AND|OR|XOR"},
    {"atomic_size", "73-75:|S32|64|S64"},
    {"atomic", "E 72=1 87-90:$updates|EXCH $eviction $atomic_size $strength"},
    {"float_atomic", "E 72=1 88-89:ADD|MIN|MAX $eviction 73-76:$float_cells $strength"},
    {"float_cells", "F16x2.RN|F16x4.RN|F16x8.RN|BF16x2.RN|BF16x4.RN|BF16x8.RN|?|?|?|F32.FTZ.RN|F32x2.FTZ.RN|F32x4.FTZ.RN|?|?|?|F64.RN"},
    {"swap", "87-88:CAS|?|?|CAST.SPIN"},
    {"swap_size", "73-75:|?|64|?|128"},
    {"wide_exchange", "E 72=1 EXCH 90=1 $eviction 128 75=1 $strength"},
    {"rank", "79-81:1D|2D|3D|4D|5D"},
    {"bulk_spaces", "73-75:?|S.G|G.S|S.S|?|S.G.MULTICAST"},
    {"bulk_update", "73:G|S S 74=1 87-89:$updates 81-84:|S32|U64|S64|F16.RN|F32.RN|?|F64.RN|BF16.RN"},
    {"barrier", "77:SYNC|ARV 80:|DEFER_BLOCKING"},
    {"counting_barrier", "RED 78=1 74-75:POPC|AND|OR 80:|DEFER_BLOCKING"},
    {"matrices", "16 78:M88|MT88 72-73:|2|4"},
    {"bytes", "76:U8|S8 78:U8|S8 82:|SAT"},
    {"last_of_batch", "84-86:gsb0|?|?|?|?|?|?|"},
};
// clang-format on

std::string choices_of(const NamesByValue& names) {
    std::vector<std::string> all(names.rbegin()->first + 1, "?");
    for (const auto& [value, name] : names) {
        all[value] = name;
    }
    return fmt::format("{}", fmt::join(all, "|"));
}

NamesByValue special_registers() {
    return {{0x00, "SR_LANEID"},        {0x02, "SR_VIRTCFG"},       {0x03, "SR_VIRTID"},   {0x21, "SR_TID.X"},
            {0x22, "SR_TID.Y"},         {0x23, "SR_TID.Z"},         {0x25, "SR_CTAID.X"},  {0x26, "SR_CTAID.Y"},
            {0x27, "SR_CTAID.Z"},       {0x2f, "SR_SWINHI"},        {0x32, "SR_SMEMSZ"},   {0x37, "SR_LMEMHIOFF"},
            {0x38, "SR_EQMASK"},        {0x39, "SR_LTMASK"},        {0x3a, "SR_LEMASK"},   {0x3b, "SR_GTMASK"},
            {0x3c, "SR_GEMASK"},        {0x43, "SR_VIRTUALSMID"},   {0x50, "SR_CLOCKLO"},  {0x51, "SR_CLOCKHI"},
            {0x52, "SR_GLOBALTIMERLO"}, {0x53, "SR_GLOBALTIMERHI"}, {0x88, "SR_CgaCtaId"}, {0xff, "SRZ"}};
}

/// The result's type is in the low three bits, and the source's in the next three.
NamesByValue conversion_pairs(bool involves_f64) {
    constexpr unsigned f64_code = 3;
    const NamesByValue types = {{1, "F16"}, {2, "F32"}, {f64_code, "F64"}, {4, "BF16"}};
    NamesByValue pairs;
    for (const auto& [to, to_name] : types) {
        for (const auto& [from, from_name] : types) {
            if (to != from && (to == f64_code || from == f64_code) == involves_f64) {
                pairs[from << 3 | to] = fmt::format("{}.{}", to_name, from_name);
            }
        }
    }
    return pairs;
}

NamesByValue scoreboard_sets() {
    constexpr unsigned scoreboards = 6;
    NamesByValue sets = {{0, ""}};
    for (unsigned set = 1; set < 1U << scoreboards; ++set) {
        std::vector<unsigned> members;
        for (unsigned number = scoreboards; number-- > 0;) {
            members.insert(members.end(), set >> number & 1, number);
        }
        sets[set] = fmt::format("{{{}}}", fmt::join(members, ","));
    }
    return sets;
}

/// A product of floats may have any multiple of 8 columns. The 32 shapes of each depth follow those of the one before.
NamesByValue float_shapes(std::initializer_list<std::optional<unsigned>> depths) {
    NamesByValue shapes;
    unsigned value = 0;
    for (const std::optional<unsigned> depth : depths) {
        for (unsigned columns = 8; columns <= 256; columns += 8) {
            shapes[value++] = depth ? fmt::format("64x{}x{}", columns, *depth) : "?";
        }
    }
    return shapes;
}

/// From 32 columns on, a product of integers has multiples of 16.
NamesByValue integer_shapes(unsigned depth, unsigned first_value, unsigned step) {
    NamesByValue shapes;
    for (unsigned columns = 8, value = first_value; columns <= 256; columns += columns < 32 ? 8 : 16, value += step) {
        shapes[value] = fmt::format("64x{}x{}", columns, depth);
    }
    return shapes;
}

}  // namespace

std::string table_macro(std::string_view name) {
    if (const auto* plain = std::ranges::find(plain_macros, name, [](const auto& macro) { return macro.first; });
        plain != std::end(plain_macros)) {
        return std::string(plain->second);
    }
    if (name == "special") {
        return "72-79:" + choices_of(special_registers());
    }
    static const std::map<std::string_view, NamesByValue (*)()> lists = {
        {"narrow_pairs", [] { return conversion_pairs(false); }},
        {"wide_pairs", [] { return conversion_pairs(true); }},
        {"scoreboard_sets", scoreboard_sets},
        {"half_shapes",
         [] {
             return float_shapes({16, 8});
         }},
        {"sparse_half_shapes",
         [] {
             return float_shapes({16, std::nullopt, 32});
         }},
        {"byte_shapes", [] { return float_shapes({32}); }},
        {"sparse_byte_shapes",
         [] {
             return float_shapes({std::nullopt, 64});
         }},
        {"integer_shapes", [] { return integer_shapes(32, 0, 3); }},
        {"sparse_integer_shapes", [] { return integer_shapes(64, 1, 3); }},
        {"bit_shapes", [] { return integer_shapes(256, 0, 1); }}};
    return choices_of(lists.at(name)());
}

}  // namespace assay::sass
