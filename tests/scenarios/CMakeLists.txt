find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
file(GLOB_RECURSE scenarios CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.jsonl)
foreach(scenario IN LISTS scenarios)
  add_test(NAME "scenarios: ${scenario}" COMMAND Python3::Interpreter -B check --program $<TARGET_FILE:redcause> "${scenario}"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties("scenarios: ${scenario}" PROPERTIES LABELS scenarios TIMEOUT 300)
endforeach()
