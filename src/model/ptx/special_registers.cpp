#include "model/ptx/special_registers.hpp"

#include <map>
#include <string>
#include <string_view>

#include "model/nvidia/hopper.hpp"
#include "model/nvidia/special_registers.hpp"
#include "number/operations/fields.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::model {

Action special_register_setter(const std::string& name, Word lanes) {
    using nvidia::SpecialRegister;
    static const std::map<std::string_view, SpecialRegister> registers = {
        {"%tid.", SpecialRegister::thread_index},
        {"%ctaid.", SpecialRegister::group_index},
        {"%ntid.", SpecialRegister::group_size},
        {"%nctaid.", SpecialRegister::grid_size},
        {"%clusterid.", SpecialRegister::cluster_index},
        {"%nclusterid.", SpecialRegister::clusters},
        {"%cluster_ctaid.", SpecialRegister::index_in_cluster},
        {"%cluster_nctaid.", SpecialRegister::cluster_size},
        {"%cluster_ctarank", SpecialRegister::rank_in_cluster},
        {"%cluster_nctarank", SpecialRegister::groups_in_cluster},
        {"%is_explicit_cluster", SpecialRegister::has_clusters},
        {"%envreg1", SpecialRegister::workspace_high},
        {"%envreg2", SpecialRegister::workspace_low},
        {"%total_smem_size", SpecialRegister::rounded_shared_bytes},
        {"%aggr_smem_size", SpecialRegister::needed_shared_bytes},
        {"%dynamic_smem_size", SpecialRegister::dynamic_shared_bytes},
        {"%laneid", SpecialRegister::lane},
        {"%lanemask_eq", SpecialRegister::own_lane},
        {"%lanemask_lt", SpecialRegister::lanes_below},
        {"%lanemask_le", SpecialRegister::lanes_up_to},
        {"%lanemask_ge", SpecialRegister::lanes_from},
        {"%lanemask_gt", SpecialRegister::lanes_above},
    };
    static const std::map<std::string_view, uint32_t> constants = {
        {"%nsmid", nvidia::multiprocessors},
        {"%nwarpid", nvidia::warps_per_multiprocessor},
        {"%reserved_smem_offset_begin", 0},
        {"%reserved_smem_offset_0", 0},
        {reserved_scratch_register, 0},
        {"%reserved_smem_offset_end", nvidia::end_of_reserved_use},
        {"%reserved_smem_offset_cap", nvidia::first_shared_address},
    };
    if (const auto constant = constants.find(name); constant != constants.end()) {
        return [lanes, value = constant->second](Batch& batch) { batch.set_linear(lanes.slot(), {value}); };
    }
    const size_t axis =
        name.find('.') + 2 == name.size() ? std::string_view("xyz").find(name.back()) : std::string_view::npos;
    const bool has_axis = axis != std::string_view::npos;
    const auto found = registers.find(std::string_view(name).substr(0, name.size() - (has_axis ? 1 : 0)));
    if (found == registers.end()) {
        unsupported("the model has no special register {}; run it on a GPU with -d cuda", in_quotes(name));
    }
    return nvidia::special_register_setter(found->second, has_axis ? axis : 0, lanes);
}

bool is_clock(const ptx::Value& value) {
    return value.kind == ptx::Value::Kind::special &&
           (value.name.starts_with("%clock") || value.name.starts_with("%globaltimer"));
}

WideTerm read_clock(StepBuilder& builder, const std::string& name) {
    const WideTerm time = nvidia::read_clock(
        builder, name.starts_with("%clock") ? nvidia::TimeUnit::cycles : nvidia::TimeUnit::nanoseconds);
    return name.ends_with("_hi") ? op::extract(time, 32, 32) : time;
}

}  // namespace assay::model
