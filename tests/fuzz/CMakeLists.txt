# Only scripts/fuzz uses this. It takes the few files that it needs of the later stages, which would bring in all the rest.
set(borrowed service/engine/config.cpp adapters/jenkins/build.cpp adapters/jenkins/flow.cpp adapters/jenkins/xml.cpp
  adapters/wrapper/ci_systems.cpp)
list(TRANSFORM borrowed PREPEND "${PROJECT_SOURCE_DIR}/daemon/")
add_executable(fuzzer entry.cpp fact_targets.cpp log_targets.cpp ../support/sandbox.cpp ${borrowed})
target_include_directories(fuzzer PRIVATE ..)
target_compile_definitions(fuzzer PRIVATE REDCAUSE_BUILD_DIR="${PROJECT_BINARY_DIR}")
target_link_libraries(fuzzer PRIVATE redcause_scan redcause_git)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
