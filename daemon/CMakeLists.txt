# One library for each folder, in the order that data flows. Each uses only those above it.
function(add_stage name)
  cmake_parse_arguments(PARSE_ARGV 1 stage "" "" "USES;LIBRARIES;EXCEPT")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" "${name}/*.cpp")
  list(FILTER sources EXCLUDE REGEX "main\\.cpp$")
  list(REMOVE_ITEM sources "" ${stage_EXCEPT})
  list(TRANSFORM stage_USES PREPEND redcause_)
  add_library(redcause_${name} STATIC ${sources})
  target_include_directories(redcause_${name} PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
  target_link_libraries(redcause_${name} PUBLIC ${stage_USES} ${stage_LIBRARIES})
endfunction()

add_stage(model LIBRARIES Boost::json fmt::fmt tomlplusplus::tomlplusplus PkgConfig::xxhash Threads::Threads)
add_stage(source USES model LIBRARIES PkgConfig::archive BZip2::BZip2 PkgConfig::re2)
add_stage(match USES model LIBRARIES PkgConfig::hyperscan PkgConfig::re2 EXCEPT match/builtin.cpp)
add_stage(extract USES match LIBRARIES pugixml::pugixml)

# The built-in patterns are compiled by a program that is built first.
add_executable(precompile-patterns match/precompile_main.cpp)
target_link_libraries(precompile-patterns PRIVATE redcause_match)
set_target_properties(precompile-patterns PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
file(GLOB_RECURSE pattern_files CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/patterns/*.toml")
set(precompiled sources.json patterns.json failures.json failures.hs everything.json everything.hs last_lines.json last_lines.hs)
list(TRANSFORM precompiled PREPEND "${CMAKE_CURRENT_BINARY_DIR}/")
add_custom_command(
  OUTPUT ${precompiled}
  COMMAND precompile-patterns "${CMAKE_CURRENT_BINARY_DIR}"
  DEPENDS precompile-patterns ${pattern_files}
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  COMMENT "Compiling the built-in patterns")
add_library(redcause_builtin STATIC match/builtin.cpp)
target_link_libraries(redcause_builtin PUBLIC redcause_match)
embed_files(redcause_builtin patterns ${precompiled})

add_stage(timing USES extract)
add_stage(judge USES model)
add_stage(store USES judge LIBRARIES PkgConfig::sqlite PkgConfig::zstd)
file(GLOB migrations CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/db/*.sql")
embed_files(redcause_store migrations ${migrations})
add_stage(report USES store timing)
add_stage(dashboard USES report)
add_stage(engine USES source extract builtin report)
# Stored scans are labelled with the code that made them, so that `reclassify` knows which a new release outdates.
file(GLOB scanner_sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" match/*pp extract/*pp model/scan.*pp
  model/text.*pp)
add_custom_command(
  OUTPUT "${CMAKE_CURRENT_BINARY_DIR}/scanner.sha256"
  COMMAND "${CMAKE_COMMAND}" -E sha256sum ${scanner_sources} > "${CMAKE_CURRENT_BINARY_DIR}/scanner.sha256"
  DEPENDS ${scanner_sources}
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  COMMENT "Hashing the scanner's sources")
embed_files(redcause_engine scanner "${CMAKE_CURRENT_BINARY_DIR}/scanner.sha256")
add_stage(follow USES engine)
add_stage(batch USES engine)
add_stage(jenkins USES follow)
add_stage(clone USES follow)
add_stage(upkeep USES jenkins)
add_stage(fleet USES engine)
add_stage(api USES follow batch jenkins clone upkeep fleet dashboard LIBRARIES Boost::url PkgConfig::systemd)
embed_files(redcause_api api "${PROJECT_SOURCE_DIR}/docs/openapi.json")
file(GLOB web_files CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/web/*.*")
embed_files(redcause_api web ${web_files})
add_stage(wrapper USES api)
add_stage(cli USES wrapper LIBRARIES CLI11::CLI11)

add_program(redcause cli redcause.toml)
set_source_files_properties(cli/parser.cpp PROPERTIES COMPILE_DEFINITIONS REDCAUSE_VERSION="${PROJECT_VERSION}")

# The bot takes only plumbing from the stages above, so the linker leaves the scanner and the engine out of it.
add_stage(forge USES cli LIBRARIES CURL::libcurl OpenSSL::Crypto)
add_program(redcause-bot forge bot.toml)

add_stage(link USES cli LIBRARIES PkgConfig::nats)
add_program(redcause-link link link.toml)
