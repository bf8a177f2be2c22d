#include "support/file_ledger.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <set>

#include "support/fail.hpp"

namespace assay {
namespace {

using FileId = std::pair<dev_t, ino_t>;

struct Output {
    std::string name;
    std::filesystem::path place;  // Empty for standard output.
    std::optional<FileId> file;   // What is there now.
};

std::atomic<bool> is_started;
std::mutex mutex;
std::set<FileId> inputs;
std::map<const OutputClaim*, Output> outputs;

std::optional<FileId> id_in(int result, const struct stat& status) {
    return result == 0 && S_ISREG(status.st_mode) ? std::optional(FileId(status.st_dev, status.st_ino)) : std::nullopt;
}

std::optional<FileId> id_of(int descriptor) {
    struct stat status {};
    return id_in(::fstat(descriptor, &status), status);
}

std::optional<FileId> id_of(const std::string& path) {
    struct stat status {};
    return id_in(::stat(path.c_str(), &status), status);
}

[[noreturn]] void refuse(const std::string& output) {
    bad_input("{} is an input; write to another file", output);
}

void note(std::optional<FileId> file, const std::string& name) {
    if (!file) {
        return;
    }
    const std::lock_guard lock(mutex);
    for (const auto& [claim, output] : outputs) {
        if (output.file == file) {
            refuse(output.place.empty() ? name : output.name);
        }
    }
    inputs.insert(*file);
}

}  // namespace

void start_file_ledger() {
    is_started = true;
}

void note_input(int descriptor, const std::string& name) {
    if (is_started) {
        note(id_of(descriptor), name);
    }
}

void note_input(const std::string& path) {
    if (is_started) {
        note(id_of(path), path);
    }
}

void release_input(const std::string& path) {
    if (const std::optional<FileId> file = id_of(path)) {
        const std::lock_guard lock(mutex);
        inputs.erase(*file);
    }
}

void require_no_input(const std::string& path) {
    const std::optional<FileId> file = id_of(path);
    const std::lock_guard lock(mutex);
    if (file && inputs.contains(*file)) {
        refuse(path);
    }
}

OutputClaim::OutputClaim(const std::string& path) {
    if (!is_started) {
        return;
    }
    std::error_code ignored;
    Output output{"standard output", {}, id_of(STDOUT_FILENO)};
    if (path != "-") {
        output = {path, std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored),
                  id_of(path)};
    }
    if (!output.file && (path == "-" || std::filesystem::exists(path, ignored))) {
        return;  // A pipe or a device loses nothing.
    }
    const std::lock_guard lock(mutex);
    if (output.file && inputs.contains(*output.file)) {
        refuse(output.name);
    }
    if (path != "-" &&
        std::ranges::any_of(outputs, [&](const auto& other) { return other.second.place == output.place; })) {
        bad_input("{} is named for two outputs; give each a file of its own", path);
    }
    outputs.emplace(this, std::move(output));
}

void OutputClaim::release() {
    if (is_started) {
        const std::lock_guard lock(mutex);
        outputs.erase(this);
    }
}

}  // namespace assay
