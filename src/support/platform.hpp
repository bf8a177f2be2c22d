#pragma once

// The calls that only Linux has. A port adds a file to support/platform.

#include <cstdint>
#include <string>
#include <vector>

#include "support/descriptor.hpp"

namespace assay {

/// A file in `folder` that vanishes with its descriptor. Invalid where the file system has no such thing.
Descriptor open_unnamed_file(const std::string& folder);
bool name_unnamed_file(const Descriptor& file, const std::string& path);

/// Empty memory, to be sized with ftruncate, that a child process can map.
Descriptor open_shared_memory();

struct PipeEnds {
    Descriptor read;
    Descriptor write;
};

/// As large as the system allows. A child process gets an end only through a redirection.
PipeEnds open_pipe();

std::string running_executable();

bool is_main_thread();

/// This process is killed when its parent ends.
void end_with_parent();

std::vector<std::string> loaded_libraries();

/// The paths of the files and devices that this process has open.
std::vector<std::string> open_files();

/// The start and end of each range of addresses that this process has mapped or reserved, rising.
std::vector<std::pair<uint64_t, uint64_t>> mapped_ranges();

/// The cores that this process may use.
unsigned usable_cores();

}  // namespace assay
