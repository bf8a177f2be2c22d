#pragma once

#include <memory>

#include "lang/language.hpp"

namespace assay::amdgpu {

const Platform& platform();
std::unique_ptr<Language> make_language(const Platform& platform);

}  // namespace assay::amdgpu
