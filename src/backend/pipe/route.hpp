#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace assay::pipe {

/// How to reach a device over the pipe.
struct Route {
    std::string id;
    std::vector<std::string> command;
    bool is_ssh = false;
};

/// `name` is "exec:COMMAND" or "ssh://[USER@]HOST[:PORT][/DEVICE]".
Route route_to(std::string_view name);

}  // namespace assay::pipe
