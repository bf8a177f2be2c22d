#include "model/ptx/special_registers.hpp"

#include <map>
#include <string>
#include <string_view>

#include "model/nvidia/special_registers.hpp"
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
        {"%dynamic_smem_size", SpecialRegister::dynamic_shared_bytes},
        {"%laneid", SpecialRegister::lane},
        {"%lanemask_eq", SpecialRegister::own_lane},
        {"%lanemask_lt", SpecialRegister::lanes_below},
        {"%lanemask_le", SpecialRegister::lanes_up_to},
        {"%lanemask_ge", SpecialRegister::lanes_from},
        {"%lanemask_gt", SpecialRegister::lanes_above},
    };
    const size_t axis =
        name.find('.') + 2 == name.size() ? std::string_view("xyz").find(name.back()) : std::string_view::npos;
    const bool has_axis = axis != std::string_view::npos;
    const auto found = registers.find(std::string_view(name).substr(0, name.size() - (has_axis ? 1 : 0)));
    if (found == registers.end()) {
        unsupported("the model has no special register {}; run it on a GPU with -d cuda", in_quotes(name));
    }
    return nvidia::special_register_setter(found->second, has_axis ? axis : 0, lanes);
}

}  // namespace assay::model
