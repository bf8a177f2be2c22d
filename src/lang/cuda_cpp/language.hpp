#pragma once

#include "lang/language.hpp"

namespace assay::cuda_cpp {

/// All but the reading is PTX's.
std::unique_ptr<Language> make_language(const Platform& platform);

}  // namespace assay::cuda_cpp
