#include <fcntl.h>

#include "backend/pipe/server.hpp"
#include "cli/command.hpp"
#include "frontend/terminal.hpp"
#include "support/fail.hpp"

namespace assay::cli {
namespace {

struct ServeArguments {
    std::string device;
    Seconds timeout = default_timeout;
};

Descriptor copy_of(int descriptor) {
    return Descriptor(::fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
}

int run_server(const ServeArguments& arguments) {
    const bool has_client = ::isatty(STDIN_FILENO) == 0;
    Descriptor input = copy_of(STDIN_FILENO);
    Descriptor output = copy_of(STDOUT_FILENO);
    if (!input || !output) {
        bad_input("serve needs its standard input and output open");
    }
    pipe::Connection client(std::move(input), std::move(output));
    std::shared_ptr<Device> device;
    try {
        device = open_device(arguments.device);
    } catch (const Error& error) {
        if (has_client && pipe::refuse(client, error)) {
            return static_cast<int>(error.kind());
        }
        throw;
    }
    if (!has_client) {
        tell("note", "serve reads binary requests from standard input; see 'assay serve --help'");
    }
    pipe::serve(client, device, arguments.timeout);
    return 0;
}

}  // namespace

Command serve_command() {
    const auto arguments = std::make_shared<ServeArguments>();
    return {
        .name = "serve",
        .summary = "Run launches for another program, over standard input and output",
        .examples = R"(  assay serve -d cuda < requests.bin > replies.bin
  assay run 'ex2.approx.f32 d, a' a=0.5 -d 'exec:assay serve -d model'

The protocol is binary, that of applegpu's hardware testbed with additions; docs/protocol.md describes it.)",
        .options = {device_option(arguments->device), timeout_option(arguments->timeout)},
        .run = [arguments] { return run_server(*arguments); },
    };
}

}  // namespace assay::cli
