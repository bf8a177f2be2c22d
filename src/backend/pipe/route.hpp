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

/// What to put after a server's own word for its driver, so that answers from before and after a change to the files
/// that its command names are told apart. Empty over ssh.
std::string program_mark(const Route& route);

}  // namespace assay::pipe
