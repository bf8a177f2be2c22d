#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/descriptor.hpp"
#include "support/file_kind.hpp"
#include "support/file_ledger.hpp"
#include "support/fork_mark.hpp"

namespace assay {

/// A file, or standard input for the path "-".
class InputFile {
public:
    explicit InputFile(const std::string& path);

    /// Of a file that is not one of the command's inputs.
    InputFile(Descriptor descriptor, std::string name) : name_(std::move(name)), descriptor_(std::move(descriptor)) {}

    /// How messages call the file.
    [[nodiscard]] const std::string& name() const { return name_; }

    /// The size of a regular file; a pipe has none.
    [[nodiscard]] std::optional<uint64_t> size() const;

    /// The next bytes, which the next `read` returns again. Shorter only at the end of the file.
    std::string_view peek(size_t count);

    /// Fills `bytes` unless the file ends first, and returns the number read.
    size_t read(std::span<std::byte> bytes);

    /// Like `read`, at a given place in a regular file. Threads may call it at once.
    [[nodiscard]] size_t read_at(uint64_t offset, std::span<std::byte> bytes) const;

    /// The rest of the file. Refuses more than `limit` bytes.
    std::string read_rest(size_t limit);

private:
    friend class MappedFile;

    [[nodiscard]] size_t fill(std::span<std::byte> bytes, std::optional<uint64_t> offset) const;

    std::string name_;
    Descriptor descriptor_;
    std::string peeked_;
};

/// A file that appears whole at `commit`, or not at all. The path "-" is standard output; that, a pipe or a
/// device is written as the data comes. A command opens all of its outputs before its work, so that a refusal costs
/// nothing and leaves nothing.
class OutputFile {
public:
    explicit OutputFile(const std::string& path, FileKind kind = FileKind::own, bool force = false);
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;
    ~OutputFile();

    void write(std::string_view bytes);

    /// Changes bytes that were written before. A pipe refuses.
    void overwrite(uint64_t offset, std::string_view bytes);

    /// Waits until what was written would survive a power cut.
    void flush_to_disk();

    void commit();

    /// Writes all of the file at once.
    void commit(std::string_view bytes);

    /// Like `commit`, but refuses to replace a file, even one that appeared meanwhile.
    void commit_as_new();

private:
    void give_temporary_name();
    [[noreturn]] void fail() const;

    OutputClaim claim_;
    std::string path_;
    std::string temporary_path_;  // Empty while the data is in a file with no name.
    bool in_place_ = false;
    Descriptor descriptor_;
};

/// A file in the system's temporary folder, for another program to read. It goes with this object.
class TemporaryFile : public ForkMark {
public:
    explicit TemporaryFile(std::string_view contents, std::string_view suffix = "");
    TemporaryFile(const TemporaryFile&) = delete;
    TemporaryFile& operator=(const TemporaryFile&) = delete;
    ~TemporaryFile() {
        if (!is_inherited()) {
            ::unlink(path_.c_str());
        }
    }

    [[nodiscard]] const std::string& path() const { return path_; }

private:
    std::string path_;
};

/// A folder in the same place, that is removed with all that it holds.
class ScratchFolder {
public:
    ScratchFolder();
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;
    ~ScratchFolder();

    [[nodiscard]] const std::string& path() const { return path_; }

private:
    std::string path_;
};

/// The file is open only meanwhile, as a folder may have thousands.
void read_exactly(const std::string& path, uint64_t offset, std::span<std::byte> bytes);

/// Writes all of `bytes`, or returns false with errno set.
bool write_all(int descriptor, std::string_view bytes);

void write_file(const std::string& path, std::string_view bytes);

/// Every command words this alike.
[[noreturn]] void refuse_to_replace(const std::string& path);

/// The first bytes of a regular file, which does not become an input by this. Empty for any other path.
std::string start_of_file(const std::string& path, size_t bytes);

inline std::string_view as_text(std::span<const std::byte> bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace assay
