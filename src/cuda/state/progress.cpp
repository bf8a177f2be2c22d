#include "cuda/state/progress.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <mutex>
#include <string_view>

#include "cuda/log/log.hpp"
#include "support/demangle.hpp"
#include "support/files.hpp"
#include "support/launch_progress.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace assay::libcuda {
namespace {

std::mutex shown_mutex;
const std::string* shown_symbol = nullptr;

/// It leaves the cursor and the program's own text as they are, and never wraps.
void show(int terminal, uint64_t done, uint64_t total) {
    constexpr std::string_view save_cursor = "\0337\033[?7l";
    constexpr std::string_view clear_and_restore = "\033[K\033[?7h\0338";
    const std::lock_guard lock(shown_mutex);
    std::string text;
    if (done != total && shown_symbol != nullptr) {
        text = fmt::format(" [assay: {} of {} of {}]", with_commas(done), counted(total, "group"),
                           printable(plain_name(demangle(*shown_symbol))));
    }
    write_all(terminal, fmt::format("{}{}{}", save_cursor, text, clear_and_restore));
}

bool start_showing() {
    const int terminal =
        ::open(environment_variable(emulation::terminal_variable).c_str(), O_WRONLY | O_NOCTTY | O_CLOEXEC);
    if (terminal >= 0) {
        observe_launches([terminal](uint64_t done, uint64_t total) { show(terminal, done, total); });
    }
    return terminal >= 0;
}

}  // namespace

ShownLaunch::ShownLaunch(const std::string& symbol) {
    if (static const bool has_terminal = start_showing(); has_terminal) {
        const std::lock_guard lock(shown_mutex);
        shown_symbol = &symbol;
    }
}

ShownLaunch::~ShownLaunch() {
    const std::lock_guard lock(shown_mutex);
    shown_symbol = nullptr;
}

}  // namespace assay::libcuda
