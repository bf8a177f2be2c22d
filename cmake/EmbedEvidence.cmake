# Run with -P. Writes OUTPUT, a source file with the text of EVIDENCE and a fingerprint for each family of PTX's
# instructions. Evidence counts only under the fingerprint that it was gathered with.
#
# A fingerprint hashes, without comments and layout, the family's file, the engine that runs every family, all that
# these include, and the compiler's OPTIONS. So a new file is covered unless it is excused below.
cmake_minimum_required(VERSION 3.21)

set(families_folder src/model/ptx/families)
file(GLOB engine RELATIVE ${ROOT} ${ROOT}/src/model/core/* ${ROOT}/src/model/nvidia/* ${ROOT}/src/model/ptx/*.?pp
  ${ROOT}/src/backend/model/* ${ROOT}/src/number/value_type.cpp ${ROOT}/include/assay/value_type.hpp)

# These cannot change a result: they word messages and labels, pick a model, declare the seams, or handle files.
set(excused
  "^src/model/ptx/(evidence|built_evidence|compiler_freedom)\\."
  "^src/support/(fail|platform|interrupt|files|file_ledger|loading_limit|fork_mark|polling)\\."
  "^src/(runtime|backend/host|model/rdna)/" "^src/backend/model/chips\\." "^src/lang/[^/]*$")
list(JOIN excused | excused)

# Sets hash_of_PATH and uses_of_PATH. A header stands for its source file too.
macro(read_source path)
  file(READ ${ROOT}/${path} text)
  string(REGEX MATCHALL "#include \"[^\"]*/[^\"]*\"" uses "${text}")
  list(TRANSFORM uses REPLACE "#include \"(.*)\"" "src/\\1")
  if("${path}" MATCHES "^(.*)\\.hpp$")
    list(APPEND uses ${CMAKE_MATCH_1}.cpp)
  endif()
  set(uses_of_${path} ${uses})
  string(REGEX REPLACE "(^|[ \n])(//|#include )[^\n]*" "" text "${text}")
  string(REGEX REPLACE "[ \t\r\n]+" "" text "${text}")
  string(SHA256 hash_of_${path} "${text}")
endmacro()

# Sets `closure` to the given files and all that they include.
macro(find_closure)
  set(pending ${ARGN})
  set(closure "")
  while(pending)
    list(POP_BACK pending file)
    if(file IN_LIST closure OR file MATCHES "${excused}" OR NOT EXISTS ${ROOT}/${file})
      continue()
    endif()
    if(NOT DEFINED hash_of_${file})
      read_source(${file})
    endif()
    list(APPEND closure ${file})
    list(APPEND pending ${uses_of_${file}})
  endwhile()
endmacro()

find_closure(${engine})
set(shared ${closure})

file(STRINGS ${ROOT}/${families_folder}/families.hpp families REGEX "^void define_")
list(TRANSFORM families REPLACE "^void define_([a-z_]+).*" "\\1")
set(entries "")
foreach(family IN LISTS families)
  find_closure(${families_folder}/${family}.cpp)
  list(APPEND closure ${shared})
  list(REMOVE_DUPLICATES closure)
  set(hashes ${OPTIONS})
  foreach(file IN LISTS closure)
    list(APPEND hashes ${hash_of_${file}})
  endforeach()
  list(SORT hashes)
  string(SHA256 hash "${hashes}")
  string(SUBSTRING ${hash} 0 12 hash)
  string(APPEND entries "    {\"${family}\", \"${hash}\"},\n")
endforeach()

file(READ ${EVIDENCE} evidence)
file(WRITE ${OUTPUT} "#include \"model/ptx/built_evidence.hpp\"\n\nnamespace assay::model {\n\n"
  "static constexpr FamilyFingerprint fingerprints[] = {\n${entries}};\n"
  "static constexpr char evidence[] = R\"evidence(${evidence})evidence\";\n\n"
  "constinit const BuiltEvidence built_evidence{fingerprints, {evidence, sizeof evidence - 1}};\n\n}\n")
