#include "support/file_ledger.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <utility>

#include "support/fail.hpp"

namespace assay {
namespace {

using FileId = std::pair<dev_t, ino_t>;

}  // namespace

struct FileLedger::Entries {
    struct Output {
        std::string name;
        std::filesystem::path place;  // Empty for standard output.
        std::optional<FileId> file;   // What is there now.
    };

    std::mutex mutex;
    std::set<FileId> inputs;
    std::map<const OutputClaim*, Output> outputs;
};

namespace {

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

void note(FileLedger::Entries& ledger, std::optional<FileId> file, const std::string& name) {
    if (!file) {
        return;
    }
    const std::lock_guard lock(ledger.mutex);
    for (const auto& [claim, output] : ledger.outputs) {
        if (output.file == file) {
            refuse(output.place.empty() ? name : output.name);
        }
    }
    ledger.inputs.insert(*file);
}

}  // namespace

FileLedger::FileLedger() : entries_(std::make_unique<Entries>()), outer_(std::exchange(current(), entries_.get())) {}

FileLedger::~FileLedger() {
    current() = outer_;
}

FileLedger::Entries*& FileLedger::current() {
    thread_local Entries* entries = nullptr;
    return entries;
}

void note_input(int descriptor, const std::string& name) {
    if (FileLedger::Entries* ledger = FileLedger::current()) {
        note(*ledger, id_of(descriptor), name);
    }
}

void note_input(const std::string& path) {
    if (FileLedger::Entries* ledger = FileLedger::current()) {
        note(*ledger, id_of(path), path);
    }
}

void release_input(const std::string& path) {
    FileLedger::Entries* ledger = FileLedger::current();
    if (const std::optional<FileId> file = id_of(path); file && ledger != nullptr) {
        const std::lock_guard lock(ledger->mutex);
        ledger->inputs.erase(*file);
    }
}

void require_no_input(const std::string& path) {
    FileLedger::Entries* ledger = FileLedger::current();
    if (const std::optional<FileId> file = id_of(path); file && ledger != nullptr) {
        const std::lock_guard lock(ledger->mutex);
        if (ledger->inputs.contains(*file)) {
            refuse(path);
        }
    }
}

OutputClaim::OutputClaim(const std::string& path) {
    if (ledger_ == nullptr) {
        return;
    }
    std::error_code ignored;
    FileLedger::Entries::Output output{"standard output", {}, id_of(STDOUT_FILENO)};
    if (path != "-") {
        output = {path, std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored),
                  id_of(path)};
    }
    if (!output.file && (path == "-" || std::filesystem::exists(path, ignored))) {
        return;  // A pipe or a device loses nothing.
    }
    const std::lock_guard lock(ledger_->mutex);
    if (output.file && ledger_->inputs.contains(*output.file)) {
        refuse(output.name);
    }
    if (path != "-" &&
        std::ranges::any_of(ledger_->outputs, [&](const auto& other) { return other.second.place == output.place; })) {
        bad_input("{} is named for two outputs; give each a file of its own", path);
    }
    ledger_->outputs.emplace(this, std::move(output));
}

void OutputClaim::release() {
    if (ledger_ != nullptr) {
        const std::lock_guard lock(ledger_->mutex);
        ledger_->outputs.erase(this);
    }
}

}  // namespace assay
