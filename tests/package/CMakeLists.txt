# These are in Python, so that nothing of the build's folder is linked in or on the PATH.
find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
foreach(name install_test.Deb install_test.Tarball install_test.CMakeInstall install_test.Clone shells_test
    static_test)
  add_test(NAME "package: ${name}" COMMAND Python3::Interpreter -B -m unittest -v ${name}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties("package: ${name}" PROPERTIES
    LABELS package TIMEOUT 600 ENVIRONMENT "REDCAUSE_BUILD_DIR=${PROJECT_BINARY_DIR}")
endforeach()
# It builds the programs from nothing.
set_tests_properties("package: install_test.Clone" PROPERTIES TIMEOUT 3600)
