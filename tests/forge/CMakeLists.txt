# These are in Python, like the stand-in forges that they steer. Each class is one CTest test.
find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
file(GLOB files CONFIGURE_DEPENDS *_test.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
foreach(file IN LISTS files)
  get_filename_component(module "${file}" NAME_WE)
  file(STRINGS "${file}" classes REGEX "^class .*\\]\\):$")
  list(TRANSFORM classes REPLACE "^class ([A-Za-z]+).*" "\\1")
  foreach(class IN LISTS classes)
    add_test(NAME "forge: ${module}.${class}" COMMAND Python3::Interpreter -B "${file}" --verbose ${class})
    set_tests_properties("forge: ${module}.${class}" PROPERTIES
      LABELS forge TIMEOUT 600 ENVIRONMENT "REDCAUSE_BUILD_DIR=${PROJECT_BINARY_DIR}")
  endforeach()
endforeach()
