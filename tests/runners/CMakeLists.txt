# The quick part of bench/runners: real runners from Debian's packages, on projects made from a seed.
find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
foreach(runner IN ITEMS pytest unittest go ctest prove rspec phpunit)
  add_test(NAME "runners: ${runner}" COMMAND Python3::Interpreter -B "${PROJECT_SOURCE_DIR}/bench/runners"
    --program $<TARGET_FILE:redcause> --runner ${runner} --mode plain)
  set_tests_properties("runners: ${runner}" PROPERTIES LABELS runners TIMEOUT 600)
endforeach()
add_test(NAME "runners: behind a wrapper" COMMAND Python3::Interpreter -B "${PROJECT_SOURCE_DIR}/bench/runners"
  --program $<TARGET_FILE:redcause> --runner ctest --mode gnu-parallel)
set_tests_properties("runners: behind a wrapper" PROPERTIES LABELS runners TIMEOUT 600)
