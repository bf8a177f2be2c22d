#pragma once

#include <unistd.h>

namespace assay {

/// Tells an object whether it came through a fork, in which case what it holds outside the process is another's.
class ForkMark {
public:
    [[nodiscard]] bool is_inherited() const { return maker_ != ::getpid(); }

private:
    pid_t maker_ = ::getpid();
};

}  // namespace assay
