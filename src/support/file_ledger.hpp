#pragma once

// All that one command reads and writes. InputFile, OutputFile and Journal report here, so no command has to list its
// files: none can be both an input and an output, in either order and under any name, or two outputs at once.

#include <string>

namespace assay {

/// Until this is called nothing is noted, as a library's caller may well read what it wrote earlier.
void start_file_ledger();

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
};

}  // namespace assay
