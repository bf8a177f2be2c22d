#include "support/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <atomic>
#include <cerrno>
#include <cstring>
#include <filesystem>

#include "support/fail.hpp"
#include "support/interrupt.hpp"
#include "support/platform.hpp"
#include "support/text.hpp"

namespace assay {
namespace {

constexpr mode_t default_permissions = 0666;

std::string temporary_name(const std::string& path) {
    static std::atomic<unsigned> serial;
    return fmt::format("{}.{}-{}.part", path, ::getpid(), serial++);
}

/// Whether a name such as /dev/stdout leads to the file that standard output is being added to.
bool is_standard_output(const std::string& path, const struct stat& file) {
    struct stat output {};
    return (path.starts_with("/dev/") || path.starts_with("/proc/")) && ::fstat(STDOUT_FILENO, &output) == 0 &&
           output.st_dev == file.st_dev && output.st_ino == file.st_ino;
}

[[noreturn]] void refuse_size(const std::string& name, size_t limit) {
    constexpr size_t kib = 1024;
    const bool is_whole_mib = limit % (kib * kib) == 0;
    bad_input("{} is larger than the limit of {} {}", name, with_commas(limit / (is_whole_mib ? kib * kib : kib)),
              is_whole_mib ? "MiB" : "KiB");
}

}  // namespace

InputFile::InputFile(const std::string& path)
    : name_(path == "-" ? "standard input" : path),
      descriptor_(path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                              : ::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (!descriptor_) {
        bad_input("cannot read {}: {}", name_, system_reason());
    }
    note_input(descriptor_.get(), name_);
}

std::optional<uint64_t> InputFile::size() const {
    struct stat status {};
    if (::fstat(descriptor_.get(), &status) != 0 || !S_ISREG(status.st_mode)) {
        return std::nullopt;
    }
    return status.st_size;
}

size_t InputFile::fill(std::span<std::byte> bytes, std::optional<uint64_t> offset) const {
    size_t done = 0;
    while (done < bytes.size()) {
        const std::span rest = bytes.subspan(done);
        const ssize_t count = offset ? ::pread(descriptor_.get(), rest.data(), rest.size(), *offset + done)
                                     : ::read(descriptor_.get(), rest.data(), rest.size());
        if (count == 0) {
            break;
        }
        if (count > 0) {
            done += count;
        } else if (errno == EINTR) {
            check_interrupt();
        } else {
            bad_input("cannot read {}: {}", name_, system_reason());
        }
    }
    return done;
}

std::string_view InputFile::peek(size_t count) {
    const size_t held = peeked_.size();
    if (held < count) {
        peeked_.resize(count);
        peeked_.resize(held + fill(std::as_writable_bytes(std::span(peeked_)).subspan(held), std::nullopt));
    }
    return std::string_view(peeked_).substr(0, count);
}

size_t InputFile::read(std::span<std::byte> bytes) {
    const size_t held = peeked_.copy(reinterpret_cast<char*>(bytes.data()), bytes.size());
    peeked_.erase(0, held);
    return held + fill(bytes.subspan(held), std::nullopt);
}

size_t InputFile::read_at(uint64_t offset, std::span<std::byte> bytes) const {
    return fill(bytes, offset);
}

std::string InputFile::read_rest(size_t limit) {
    constexpr size_t smallest_step = 4096;
    const uint64_t expected = size().value_or(0);
    if (expected > limit) {
        refuse_size(name_, limit);
    }
    std::string text;
    for (size_t step = expected + smallest_step;; step *= 2) {
        const size_t held = text.size();
        text.resize(std::min(held + step, limit + 1));
        const size_t wanted = text.size() - held;
        const size_t count = read(std::as_writable_bytes(std::span(text)).subspan(held));
        text.resize(held + count);
        if (text.size() > limit) {
            refuse_size(name_, limit);
        }
        if (count < wanted) {
            return text;
        }
    }
}

OutputFile::OutputFile(const std::string& path, FileKind kind, bool force)
    : claim_(path), path_(path == "-" ? "standard output" : path) {
    struct stat status {};
    const bool exists = path != "-" && ::stat(path.c_str(), &status) == 0;
    const bool is_standard = path == "-" || (exists && is_standard_output(path, status));
    in_place_ = is_standard || (exists && !S_ISREG(status.st_mode));
    if (in_place_) {
        descriptor_ = Descriptor(is_standard ? ::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                                             : ::open(path.c_str(), O_WRONLY | O_CLOEXEC));
    } else {
        require_place_for(kind, path, force);
        std::error_code error;
        const std::filesystem::path target = exists ? std::filesystem::canonical(path, error).string() : path;
        path_ = error ? path : target.string();
        descriptor_ = open_unnamed_file(target.has_parent_path() ? target.parent_path().string() : ".");
        if (!descriptor_) {
            temporary_path_ = temporary_name(path_);
            descriptor_ = Descriptor(
                ::open(temporary_path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, default_permissions));
        }
    }
    if (!descriptor_) {
        fail();
    }
    if (exists && !in_place_) {
        ::fchmod(descriptor_.get(), status.st_mode);
    }
}

OutputFile::~OutputFile() {
    if (!temporary_path_.empty()) {
        ::unlink(temporary_path_.c_str());
    }
}

void OutputFile::fail() const {
    bad_input("cannot write {}: {}", path_, system_reason());
}

void OutputFile::write(std::string_view bytes) {
    if (!write_all(descriptor_.get(), bytes)) {
        fail();
    }
}

void OutputFile::overwrite(uint64_t offset, std::string_view bytes) {
    if (::pwrite(descriptor_.get(), bytes.data(), bytes.size(), offset) != std::ssize(bytes)) {
        fail();
    }
}

void OutputFile::flush_to_disk() {
    if (!in_place_ && ::fsync(descriptor_.get()) != 0) {
        fail();
    }
}

void OutputFile::give_temporary_name() {
    if (temporary_path_.empty()) {
        temporary_path_ = temporary_name(path_);
        if (!name_unnamed_file(descriptor_, temporary_path_)) {
            fail();
        }
    }
}

void OutputFile::commit_as_new() {
    if (in_place_) {
        return;
    }
    give_temporary_name();
    if (::link(temporary_path_.c_str(), path_.c_str()) == 0) {
        return;
    }
    if (struct stat status{}; ::lstat(path_.c_str(), &status) == 0) {
        refuse_to_replace(path_);
    }
    commit();  // The file system has no links.
}

void OutputFile::commit() {
    if (in_place_) {
        return;
    }
    give_temporary_name();
    claim_.release();  // The system may give the old file's number to a new one.
    if (::rename(temporary_path_.c_str(), path_.c_str()) != 0) {
        fail();
    }
    temporary_path_.clear();
}

void OutputFile::commit(std::string_view bytes) {
    write(bytes);
    commit();
}

namespace {

std::string temporary_name_pattern() {
    const char* folder = std::getenv("TMPDIR");
    return fmt::format("{}/assay-XXXXXX", folder == nullptr || *folder == '\0' ? "/tmp" : folder);
}

}  // namespace

ScratchFolder::ScratchFolder() : path_(temporary_name_pattern()) {
    if (::mkdtemp(path_.data()) == nullptr) {
        unsupported("cannot make {}: {}; set TMPDIR to a folder with room", path_, system_reason());
    }
}

ScratchFolder::~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

TemporaryFile::TemporaryFile(std::string_view contents, std::string_view suffix)
    : path_(temporary_name_pattern().append(suffix)) {
    const Descriptor file(::mkostemps(path_.data(), static_cast<int>(suffix.size()), O_CLOEXEC));
    if (!file || !write_all(file.get(), contents)) {
        const std::string reason = system_reason();
        ::unlink(path_.c_str());
        unsupported("cannot write {}: {}; set TMPDIR to a folder with room", path_, reason);
    }
}

void read_exactly(const std::string& path, uint64_t offset, std::span<std::byte> bytes) {
    if (InputFile(path).read_at(offset, bytes) != bytes.size()) {
        bad_input("{} became shorter while it was read", path);
    }
}

bool write_all(int descriptor, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
        if (count < 0 && errno != EINTR) {
            return false;
        }
        bytes.remove_prefix(std::max<ssize_t>(count, 0));
        if (!bytes.empty()) {
            check_interrupt();
        }
    }
    return true;
}

void write_file(const std::string& path, std::string_view bytes) {
    OutputFile(path).commit(bytes);
}

std::string start_of_file(const std::string& path, size_t bytes) {
    if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) {
        return "";
    }
    Descriptor descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!descriptor) {
        bad_input("cannot read {}: {}", path, system_reason());
    }
    InputFile file(std::move(descriptor), path);
    return std::string(file.peek(std::min<uint64_t>(bytes, file.size().value_or(0))));
}

void refuse_to_replace(const std::string& path) {
    bad_input("{} exists; choose another name, or pass --force to replace it", path);
}

}  // namespace assay
