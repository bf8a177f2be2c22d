#pragma once

#include <vector>

#include "model/sass/builder.hpp"

namespace assay::model::sm90 {

/// Lets a plain load or store of global memory go at once, where all lanes have one address or consecutive ones.
/// `data` has a register for every 4 bytes, and a load fills a shorter one up with zeros.
void add_access_shortcut(Builder& builder, Access access, size_t bytes, const Operand& address, std::vector<Word> data);

}  // namespace assay::model::sm90
