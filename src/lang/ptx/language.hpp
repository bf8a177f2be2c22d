#pragma once

#include <memory>

#include "lang/language.hpp"

namespace assay::ptx {

std::unique_ptr<Language> make_language(const Platform& platform);

}  // namespace assay::ptx
