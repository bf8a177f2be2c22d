#pragma once

#include <memory>
#include <string>

#include "lang/language.hpp"

namespace assay::sass {

/// Of a cubin; a device that made none has a note to say so.
CodeListing list_cubin(const std::string& cubin);

std::unique_ptr<Language> make_language(const Platform& platform);

}  // namespace assay::sass
