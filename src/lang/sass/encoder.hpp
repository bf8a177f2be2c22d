#pragma once

#include <map>
#include <string>
#include <string_view>

#include "lang/sass/word.hpp"

namespace assay::sass {

/// The offsets in bytes that labels stand for.
using Labels = std::map<std::string, uint64_t, std::less<>>;

/// One instruction in nvdisasm's notation, with no schedule. `offset` is its own place. Throws an Error that says what
/// is wrong with it.
Word encode(std::string_view text, uint64_t offset = 0, const Labels& labels = {});

/// Whether the text starts with an instruction's mnemonic, or with a guard and then one.
bool starts_with_mnemonic(std::string_view text);

}  // namespace assay::sass
