#pragma once

// Words as ptxas made them and nvdisasm reads them.

#include <string>

namespace assay::test {

inline const std::string ex2_word = "0x000e2200000008000000000000017308";   // MUFU.EX2 R1, R0
inline const std::string nop_word = "0x000fc000000000000000000000007918";   // NOP
inline const std::string exit_word = "0x000fea0003800000000000000000894d";  // @!P0 EXIT
inline const std::string trap_word = "0x000fe20000300000000000040000795c";  // BPT.TRAP 0x1

}  // namespace assay::test
