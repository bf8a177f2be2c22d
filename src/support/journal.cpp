#include "support/journal.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include "support/fail.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace assay {

Journal::Journal(std::string path, const std::string& header, bool discard_other)
    : path_(std::move(path)),
      claim_(path_),
      file_(::open(path_.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666)) {
    constexpr size_t largest_bytes = size_t{1} << 30;
    if (!file_) {
        bad_input("cannot write {}: {}", path_, system_reason());
    }
    if (::flock(file_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        bad_input("another process is working on {}; wait for it, or choose another name", path_);
    }
    std::string text = InputFile(Descriptor(::fcntl(file_.get(), F_DUPFD_CLOEXEC, 0)), path_).read_rest(largest_bytes);
    const std::string first_line = header + "\n";
    const bool is_ours = text.starts_with(first_line);
    if (!is_ours && !first_line.starts_with(text) && !discard_other) {
        bad_input(
            "{} holds other work: another suite, recording, device or version; move it, or pass --force to start "
            "afresh",
            path_);
    }
    text.resize(is_ours ? text.rfind('\n') + 1 : 0);
    if (::ftruncate(file_.get(), text.size()) != 0) {
        bad_input("cannot write {}: {}", path_, system_reason());
    }
    if (!is_ours) {
        append(header);
        return;
    }
    const std::vector<std::string_view> lines = split(text, '\n');
    entries_.assign(lines.begin() + 1, lines.end() - 1);
}

void Journal::append(const std::string& line) {
    const std::lock_guard lock(mutex_);
    if (failure_.empty() && !write_all(file_.get(), line + "\n")) {
        failure_ = system_reason();
    }
    if (!failure_.empty()) {
        bad_input("cannot write {}: {}", path_, failure_);
    }
}

void Journal::remove() {
    ::unlink(path_.c_str());
}

}  // namespace assay
