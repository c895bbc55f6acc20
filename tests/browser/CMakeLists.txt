# Debian's Selenium drives the browsers, so these tests are Python: one CTest test for each file.
file(GLOB files CONFIGURE_DEPENDS *_test.py)
foreach(path IN LISTS files)
  get_filename_component(name "${path}" NAME_WE)
  add_test(NAME "browser: ${name}" COMMAND /usr/bin/python3 -B -m unittest -v ${name}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties("browser: ${name}" PROPERTIES
    LABELS browser TIMEOUT 600 ENVIRONMENT "REDCAUSE=$<TARGET_FILE:redcause>")
endforeach()
