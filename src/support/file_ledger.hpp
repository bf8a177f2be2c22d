#pragma once

// All that one command reads and writes. InputFile, OutputFile and Journal report here, so no command has to list its
// files: none can be both an input and an output, in either order and under any name, or two outputs at once.

#include <memory>
#include <string>

namespace assay {

/// While it lives, its thread's files are noted. Without one nothing is, as a library's caller may well read what it
/// wrote earlier.
class FileLedger {
public:
    struct Entries;

    FileLedger();
    FileLedger(const FileLedger&) = delete;
    FileLedger& operator=(const FileLedger&) = delete;
    ~FileLedger();

    /// This thread's, or null. `parallel_for` hands it to its helpers.
    static Entries*& current();

private:
    std::unique_ptr<Entries> entries_;
    Entries* outer_;
};

/// Throws an Error if the file is also an output. Only regular files count.
void note_input(int descriptor, const std::string& name);

/// For a file that another program reads on the command's behalf. It need not exist.
void note_input(const std::string& path);

/// For the one file that a command is asked to read and then renew.
void release_input(const std::string& path);

/// Throws an Error if the file is an input.
void require_no_input(const std::string& path);

/// While it lives, the path is an output. "-" is standard output, which may be claimed many times.
class OutputClaim {
public:
    explicit OutputClaim(const std::string& path);
    OutputClaim(const OutputClaim&) = delete;
    OutputClaim& operator=(const OutputClaim&) = delete;
    ~OutputClaim() { release(); }

    void release();

private:
    FileLedger::Entries* ledger_ = FileLedger::current();
};

}  // namespace assay
