find_package(Catch2 REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC redcause_apps Catch2::Catch2WithMain)
target_compile_definitions(test_support PUBLIC
  REDCAUSE_BUILD_DIR="${PROJECT_BINARY_DIR}" REDCAUSE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# Tests spend their time in the product, so optimising them would only slow the build.
target_compile_options(test_support PUBLIC -O0)

include(Catch)
include(../cmake/PythonTests.cmake)

# Each folder is one program, and its name is its tests' CTest label.
file(GLOB folders CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" */*_test.cpp)
list(TRANSFORM folders REPLACE "/.*" "")
list(REMOVE_DUPLICATES folders)
foreach(folder IN LISTS folders)
  file(GLOB sources CONFIGURE_DEPENDS "${folder}/*.cpp")
  add_executable(${folder}_tests ${sources})
  set_target_properties(${folder}_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  target_link_libraries(${folder}_tests PRIVATE test_support)
  add_dependencies(${folder}_tests redcause)
  catch_discover_tests(${folder}_tests TEST_PREFIX "${folder}: " PROPERTIES LABELS ${folder} TIMEOUT 300)
endforeach()

add_subdirectory(browser)
add_subdirectory(durable)
add_subdirectory(experiments)
add_subdirectory(fleet)
add_subdirectory(forge)
add_subdirectory(guide)
add_subdirectory(http)
add_subdirectory(layout)
add_subdirectory(package)
add_subdirectory(real)
add_subdirectory(runners)
add_subdirectory(scenarios)
