// table.hpp explains the notation.

#include "lang/ptx/table.hpp"

namespace assay::ptx {
namespace {

using enum Family;

// clang-format off
constexpr TableRow unprobed_rows[] = {
    // A register of 128 bits is a vector of two halves here.
    {wide, "mov b128", ">{2}b64 {2}b64"},
    {wide, "mov b128", ">{2}b64 {4}b32"},
    {wide, "mov b128", ">{4}b32 {2}b64"},
    {wide, "ld weak? $read|$far? ca|cg|cs|lu|cv? b128", ">{2}b64 []"},
    {wide, "ld weak? global? ca|cg|cs|lu|cv|$evict? $prefetch? b128", ">{2}b64 []"},
    {wide, "ld volatile $all? b128", ">{2}b64 []"},
    {wide, "ld relaxed|acquire $scope $shared|$far b128", ">{2}b64 []"},
    {wide, "ld relaxed|acquire $scope global? $evict? $prefetch? b128", ">{2}b64 []"},
    {wide, "ld global ca|cg|cs|$evict? nc $prefetch? b128", ">{2}b64 []"},
    {wide, "ldu global? b128", ">{2}b64 []"},
    {wide, "st weak? $written|$far? wb|cg|cs|wt? b128", "[] {2}b64"},
    {wide, "st weak? global? $evict b128", "[] {2}b64"},
    {wide, "st volatile $all? b128", "[] {2}b64"},
    {wide, "st relaxed|release $scope $shared|$far b128", "[] {2}b64"},
    {wide, "st relaxed|release $scope global? $evict? b128", "[] {2}b64"},
    {wide, "atom $ordering? $scope? $all? exch b128", ">{2}b64 [] {2}b64"},
    {wide, "atom $ordering? $scope? $all? cas b128", ">{2}b64 [] {2}b64 {2}b64"},

    {memory, "ld weak|volatile? $far v2? :$stored", ">~{v}0 []"},
    {memory, "ld weak|volatile? $far v4 :$short", ">~{v}0 []"},
    {memory, "ld relaxed|acquire $scope $far v2? :$stored", ">~{v}0 []"},
    {memory, "ld relaxed|acquire $scope $far v4 :$short", ">~{v}0 []"},
    {memory, "ld mmio relaxed sys global? :$stored", ">~0 []"},
    {memory, "st weak|volatile? $far v2? :$stored", "[] ~{v}0"},
    {memory, "st weak|volatile? $far v4 :$short", "[] ~{v}0"},
    {memory, "st relaxed|release $scope $far v2? :$stored", "[] ~{v}0"},
    {memory, "st relaxed|release $scope $far v4 :$short", "[] ~{v}0"},
    {memory, "st mmio relaxed sys global? :$stored", "[] ~0"},
    {memory, "cvta to? $far :u64", ">0 &0"},
    {memory, "isspacep $far", ">pred u64"},
    {memory, "fence acquire|release $scope", ""},
    {memory, "fence acquire sync_restrict::shared::cluster cluster", ""},
    {memory, "fence release sync_restrict::shared::cta cluster", ""},
    {memory, "fence mbarrier_init release cluster", ""},
    {memory, "fence|membar proxy alias", ""},
    {memory, "fence proxy async::generic acquire sync_restrict::shared::cluster cluster", ""},
    {memory, "fence proxy async::generic release sync_restrict::shared::cta cluster", ""},
    {memory, "fence proxy tensormap::generic release $scope", ""},
    {memory, "fence proxy tensormap::generic acquire $scope", "[] #u32"},

    {atomic, "atom $ordering? $scope? $far and|or|xor|exch :b32|b64", ">_0 [] 0"},
    {atomic, "atom $ordering? $scope? $far cas :$bits", ">_0 [] 0 0"},
    {atomic, "atom $ordering? $scope? $far add :u32|u64|s32|f32|f64", ">_0 [] 0"},
    {atomic, "atom $ordering? $scope? $far inc|dec :u32", ">_0 [] 0"},
    {atomic, "atom $ordering? $scope? $far min|max :$long", ">_0 [] 0"},
    {atomic, "atom $ordering? $scope? $far add noftz :f16|f16x2|bf16|bf16x2", ">_0 [] 0"},
    {atomic, "red relaxed|release? $scope? $far and|or|xor :b32|b64", "[] 0"},
    {atomic, "red relaxed|release? $scope? $far add :u32|u64|s32|f32|f64", "[] 0"},
    {atomic, "red relaxed|release? $scope? $far inc|dec :u32", "[] 0"},
    {atomic, "red relaxed|release? $scope? $far min|max :$long", "[] 0"},
    {atomic, "red relaxed|release? $scope? $far add noftz :f16|f16x2|bf16|bf16x2", "[] 0"},

    {mbarrier, "mbarrier expect_tx|complete_tx $far :b64", "[] u32"},
    {mbarrier, "mbarrier expect_tx|complete_tx relaxed cta|cluster $far :b64", "[] u32"},
    {mbarrier, "mbarrier arrive|arrive_drop $far :b64", ">_0 [] u32?"},
    {mbarrier, "mbarrier arrive|arrive_drop release|relaxed cta|cluster $far :b64", ">_0 [] u32?"},
    {mbarrier, "mbarrier arrive|arrive_drop expect_tx $far :b64", ">_0 [] u32"},
    {mbarrier, "mbarrier arrive|arrive_drop expect_tx release|relaxed cta|cluster $far :b64", ">_0 [] u32"},
    {mbarrier, "mbarrier arrive|arrive_drop noComplete release cta $shared? :b64", ">_0 [] u32"},
    {mbarrier, "mbarrier try_wait $shared? :b64", ">pred [] 0 u32"},
    {mbarrier, "mbarrier try_wait acquire|relaxed cta|cluster $shared? :b64", ">pred [] 0 u32"},
    {mbarrier, "mbarrier try_wait parity $shared? :b64", ">pred [] u32 u32"},
    {mbarrier, "mbarrier try_wait parity acquire|relaxed cta|cluster $shared? :b64", ">pred [] u32 u32"},

    {cluster, "barrier cluster arrive release|relaxed? aligned?", ""},
    {cluster, "barrier cluster wait acquire? aligned?", ""},
    {cluster, "mapa $far :u32|u64", ">0 &0 u32"},
    {cluster, "mapa :u64", ">0 0 u32"},
    {cluster, "getctarank $far :u32|u64", ">u32 &0"},
    {cluster, "getctarank :u64", ">u32 0"},

    {bulk, "cp async bulk ^$delivered ^global $counted", "[] [global] u32 []"},
    {bulk, "cp async bulk ^$far ^global $counted multicast::cluster", "[] [global] u32 [] b16"},
    {bulk, "cp async bulk ^$far ^shared::cta $counted", "[] [] u32 []"},
    {bulk, "cp async bulk ^global ^shared::cta bulk_group", "[] [shared] u32"},
    {bulk, "cp reduce async bulk ^$far ^shared::cta $counted add :u32|s32|u64", "[] [] u32 []"},
    {bulk, "cp reduce async bulk ^$far ^shared::cta $counted min|max :u32|s32", "[] [] u32 []"},
    {bulk, "cp reduce async bulk ^$far ^shared::cta $counted inc|dec :u32", "[] [] u32 []"},
    {bulk, "cp reduce async bulk ^$far ^shared::cta $counted and|or|xor :b32", "[] [] u32 []"},
    {bulk, "cp reduce async bulk ^global ^shared::cta bulk_group add :u32|s32|u64|f32|f64", "[] [shared] u32"},
    {bulk, "cp reduce async bulk ^global ^shared::cta bulk_group add noftz :f16|bf16", "[] [shared] u32"},
    {bulk, "cp reduce async bulk ^global ^shared::cta bulk_group min|max :$long|f16|bf16", "[] [shared] u32"},
    {bulk, "cp reduce async bulk ^global ^shared::cta bulk_group inc|dec :u32", "[] [shared] u32"},
    {bulk, "cp reduce async bulk ^global ^shared::cta bulk_group and|or|xor :b32|b64", "[] [shared] u32"},
    {bulk, "cp async bulk tensor $rank ^$delivered ^global tile? $counted", "[] [box] []"},
    {bulk, "cp async bulk tensor $rank ^$far ^global tile? $counted multicast::cluster", "[] [box] [] b16"},
    {bulk, "cp async bulk tensor $images ^$delivered ^global im2col $counted", "[] [box] [] {o}b16"},
    {bulk, "cp async bulk tensor $images ^$far ^global im2col $counted multicast::cluster", "[] [box] [] {o}b16 b16"},
    {bulk, "cp async bulk tensor $rank ^global ^shared::cta tile? bulk_group", "[box] [shared]"},
    {bulk, "cp async bulk tensor $images ^global ^shared::cta im2col_no_offs bulk_group", "[box] [shared]"},
    {bulk, "cp reduce async bulk tensor $rank ^global ^shared::cta $reduced tile? bulk_group", "[box] [shared]"},
    {bulk, "cp reduce async bulk tensor $images ^global ^shared::cta $reduced im2col_no_offs bulk_group", "[box] [shared]"},
    {bulk, "cp async bulk commit_group", ""},
    {bulk, "cp async bulk wait_group read?", "#u32"},
    {bulk, "st async weak? $far? $counted v2? :b32|b64|u32|u64|s32|s64|f32|f64", "[] {v}0 []"},
    {bulk, "st async weak? $far? $counted v4 :b32|u32|s32|f32", "[] {v}0 []"},
    {bulk, "red async relaxed cluster $far? $counted add :u32|s32|u64", "[] 0 []"},
    {bulk, "red async relaxed cluster $far? $counted min|max :u32|s32", "[] 0 []"},
    {bulk, "red async relaxed cluster $far? $counted inc|dec :u32", "[] 0 []"},
    {bulk, "red async relaxed cluster $far? $counted and|or|xor :b32", "[] 0 []"},
    {bulk, "tensormap replace tile global_address global|shared::cta? b1024 :b64", "[] 0"},
    {bulk, "tensormap replace tile rank global|shared::cta? b1024 :b32", "[] 0"},
    {bulk, "tensormap replace tile box_dim|global_dim|element_stride global|shared::cta? b1024 :b32", "[] #u32 0"},
    {bulk, "tensormap replace tile global_stride global|shared::cta? b1024 :b64", "[] #u32 0"},
    {bulk, "tensormap replace tile elemtype|interleave_layout|swizzle_mode|fill_mode global|shared::cta? b1024 :b32", "[] #0"},
    {bulk, "tensormap cp_fenceproxy ^global ^shared::cta tensormap::generic release $scope sync aligned", "[] [shared] #u32"},

    // The result, then the arguments.
    {driver, "<call> vprintf", ">b32 b64 b64"},
    {driver, "<call> malloc", ">b64 b64"},
    {driver, "<call> free", "b64"},
    {driver, "<call> __assertfail", "b64 b64 b32 b64 b64"},
};
// clang-format on

}  // namespace

std::span<const TableRow> unprobed_table() {
    return unprobed_rows;
}

}  // namespace assay::ptx
