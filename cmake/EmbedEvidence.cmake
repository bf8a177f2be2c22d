# Run with -P. Writes OUTPUT, a source file with the evidence in ROOT/data, and a fingerprint for machine code and for
# each family of PTX's instructions. Evidence counts only under the fingerprint that it was gathered with.
#
# A fingerprint hashes, without comments and layout, the files of the semantics, the engine that runs them, all that
# these include, and the compiler's OPTIONS. So a new file is covered unless it is excused below.
cmake_minimum_required(VERSION 3.21)

set(families_folder src/model/ptx/families)
file(GLOB engine RELATIVE ${ROOT} ${ROOT}/src/model/core/* ${ROOT}/src/model/nvidia/*
  ${ROOT}/src/number/value_type.cpp ${ROOT}/include/assay/value_type.hpp)
file(GLOB of_ptx RELATIVE ${ROOT} ${ROOT}/src/model/ptx/*.?pp)
file(GLOB_RECURSE of_machine_code RELATIVE ${ROOT} ${ROOT}/src/model/sass/*.?pp)

# These cannot change a result: they word messages and labels, keep the time, declare the seams, handle files, or look
# for hazards. The tests run the recorded samples with those checks on.
set(excused
  "^src/model/hazards/" "^src/model/(ptx|sass)/(explainer|meanings|scoreboards)\\."
  "^src/model/evidence/" "^src/model/ptx/evidence\\."
  "^src/model/sass/(evidence|form_log|fault_place)\\." "^src/lang/sass/(form|word_text)\\." "^src/support/demangle\\."
  "^src/support/(fail|platform|interrupt|files|file_ledger|loading_limit|fork_mark|polling)\\."
  "^src/runtime/[^/]*$" "^src/model/rdna/" "^src/model/core/(deadlock|overseer)\\." "^src/lang/[^/]*$")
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

set(entries "")
macro(add_fingerprint subject)
  find_closure(${ARGN})
  list(APPEND closure ${shared})
  list(REMOVE_DUPLICATES closure)
  set(hashes ${OPTIONS})
  foreach(file IN LISTS closure)
    list(APPEND hashes ${hash_of_${file}})
  endforeach()
  list(SORT hashes)
  string(SHA256 hash "${hashes}")
  string(SUBSTRING ${hash} 0 12 hash)
  string(APPEND entries "    {\"${subject}\", \"${hash}\"},\n")
endmacro()

add_fingerprint(sass ${engine} ${of_machine_code} src/lang/sass/decoder.cpp src/lang/sass/table_macros.cpp)

find_closure(${engine} ${of_ptx})
set(shared ${closure})
file(STRINGS ${ROOT}/${families_folder}/families.hpp families REGEX "^void define_")
list(TRANSFORM families REPLACE "^void define_([a-z_]+).*" "\\1")
foreach(family IN LISTS families)
  add_fingerprint(${family} ${families_folder}/${family}.cpp)
endforeach()

file(READ ${ROOT}/data/hopper.evidence ptx)
file(READ ${ROOT}/data/sass.evidence sass)
file(WRITE ${OUTPUT} "#include \"model/evidence/built_evidence.hpp\"\n\nnamespace assay::model {\n\n"
  "static constexpr Fingerprint fingerprints[] = {\n${entries}};\n"
  "static constexpr char ptx[] = R\"evidence(${ptx})evidence\";\n"
  "static constexpr char sass[] = R\"evidence(${sass})evidence\";\n\n"
  "constinit const BuiltEvidence built_evidence{fingerprints, {ptx, sizeof ptx - 1}, {sass, sizeof sass - 1}};\n\n}\n")
