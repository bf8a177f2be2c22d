# Run with -P. Writes OUTPUT, a header with the text of EVIDENCE and a fingerprint of each family's semantics.
#
# A fingerprint hashes src/model/semantics/FAMILY.cpp and all the arithmetic that it includes, without comments and
# layout. Evidence counts only under the fingerprint that it was gathered with.
cmake_minimum_required(VERSION 3.21)

function(fingerprint family result)
  set(pending model/semantics/${family}.cpp)
  set(seen "")
  while(pending)
    list(POP_FRONT pending path)
    if(path IN_LIST seen OR NOT EXISTS ${SOURCES}/${path} OR path MATCHES "semantics\\.hpp")
      continue()
    endif()
    list(APPEND seen ${path})
    file(STRINGS ${SOURCES}/${path} includes REGEX "^#include \"(number/|model/semantics/|model/recipe)")
    list(TRANSFORM includes REPLACE "^#include \"(.*)\\.hpp\".*" "\\1")
    foreach(stem IN LISTS includes)
      list(APPEND pending ${stem}.hpp ${stem}.cpp)
    endforeach()
  endwhile()

  list(SORT seen)
  set(hashes "")
  foreach(path IN LISTS seen)
    file(READ ${SOURCES}/${path} text)
    string(REGEX REPLACE "(//|#include )[^\n]*" "" text "${text}")
    string(REGEX REPLACE "[ \t\r\n]+" "" text "${text}")
    string(SHA256 hash "${text}")
    string(APPEND hashes ${hash})
  endforeach()
  string(SHA256 hash "${hashes}")
  string(SUBSTRING ${hash} 0 12 hash)
  set(${result} ${hash} PARENT_SCOPE)
endfunction()

file(STRINGS ${SOURCES}/model/semantics/semantics.hpp families REGEX "^void define_")
list(TRANSFORM families REPLACE "^void define_([a-z_]+).*" "\\1")
set(entries "")
foreach(family IN LISTS families)
  fingerprint(${family} hash)
  string(APPEND entries "    {\"${family}\", \"${hash}\"},\n")
endforeach()

file(READ ${EVIDENCE} evidence)
file(WRITE ${OUTPUT} "#pragma once\n#include <string_view>\n#include <utility>\n\n"
  "inline constexpr std::pair<std::string_view, std::string_view> built_fingerprints[] = {\n${entries}};\n\n"
  "inline constexpr char built_evidence[] = R\"evidence(${evidence})evidence\";\n")
