#include "support/uri.hpp"

#include <glib.h>

#include <memory>

namespace assay {

std::string uri_path(const std::string& path) {
    return std::unique_ptr<char, void (*)(void*)>(g_uri_escape_string(path.c_str(), "/", FALSE), g_free).get();
}

}  // namespace assay
