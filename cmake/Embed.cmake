# embed_files(TARGET NAME FILE...) builds the files into TARGET.
# "embedded_NAME.hpp" declares embedded_NAME(), which lists them by their base names.
function(embed_files target name)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/embedded")
  set(assembly "")
  set(declarations "")
  set(entries "")
  foreach(path IN LISTS ARGN)
    get_filename_component(file "${path}" NAME)
    string(MAKE_C_IDENTIFIER "embedded_${name}_${file}" symbol)
    string(APPEND assembly ".global ${symbol}, ${symbol}_end\n${symbol}: .incbin \"${path}\"\n${symbol}_end:\n")
    string(APPEND declarations "extern \"C\" const char ${symbol}[], ${symbol}_end[];\n")
    string(APPEND entries "    {\"${file}\", {${symbol}, ${symbol}_end}},\n")
  endforeach()
  file(CONFIGURE OUTPUT "${folder}/${name}_bytes.s" @ONLY CONTENT
    ".section .rodata\n@assembly@.section .note.GNU-stack,\"\",%progbits\n")
  file(CONFIGURE OUTPUT "${folder}/embedded_${name}.hpp" @ONLY CONTENT [[
#pragma once
#include "base/embedded.hpp"
@declarations@
inline std::span<const redcause::EmbeddedFile> embedded_@name@() {
  static const redcause::EmbeddedFile files[] = {
@entries@  };
  return files;
}
]])
  set_source_files_properties("${folder}/${name}_bytes.s" PROPERTIES OBJECT_DEPENDS "${ARGN}")
  target_sources(${target} PRIVATE "${folder}/${name}_bytes.s")
  target_include_directories(${target} SYSTEM PRIVATE "${folder}")
endfunction()
