#pragma once

#include <string>

namespace assay {

/// A file's path with all escaped that a URI may not have.
std::string uri_path(const std::string& path);

}  // namespace assay
