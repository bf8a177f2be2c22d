#pragma once

#include <span>
#include <string>
#include <string_view>

#include "lang/sass/word.hpp"

namespace assay::sass {

/// A cubin for sm_90a with one kernel, whose parameters are all pointers. It has only what the model reads, so a
/// driver would not take it.
std::string bare_cubin(std::string_view kernel, std::span<const Word> words, unsigned registers, unsigned pointers);

}  // namespace assay::sass
