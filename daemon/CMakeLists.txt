# One library for each folder, in the order that data flows. Each uses only those above it.
function(add_folder folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "EXCEPT" "USES;LIBRARIES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" "${folder}/*.cpp")
  list(FILTER sources EXCLUDE REGEX "main\\.cpp$")
  if(arg_EXCEPT)
    list(FILTER sources EXCLUDE REGEX "${arg_EXCEPT}")
  endif()
  list(TRANSFORM arg_USES PREPEND redcause_)
  get_filename_component(name "${folder}" NAME)
  add_library(redcause_${name} STATIC ${sources})
  target_include_directories(redcause_${name} PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
  target_link_libraries(redcause_${name} PUBLIC ${arg_USES} ${arg_LIBRARIES})
endfunction()

# Debian has some libraries only as shared ones, which redcause-static does without.
set(unless_static "$<NOT:$<BOOL:$<TARGET_PROPERTY:FULLY_STATIC>>>")

add_folder(base LIBRARIES Boost::json "$<${unless_static}:fmt::fmt>" "$<${unless_static}:tomlplusplus::tomlplusplus>"
  CLI11::CLI11 PkgConfig::xxhash Threads::Threads
  EXCEPT "^base/http/")
set_source_files_properties(base/cli/parser.cpp apps/commands/mcp_command.cpp
  PROPERTIES COMPILE_DEFINITIONS REDCAUSE_VERSION="${PROJECT_VERSION}")

# Each program chooses its OpenSSL below.
add_folder(base/http USES base LIBRARIES Boost::url PkgConfig::zlib)
target_link_libraries(redcause_http INTERFACE
  "$<IF:$<BOOL:$<TARGET_PROPERTY:BUILT_IN_OPENSSL>>,PkgConfig::openssl,OpenSSL::SSL>")

add_folder(model USES base)

# The built-in patterns are compiled by a program that is built first, so scan/match is a library of its own.
add_folder(scan/match USES model LIBRARIES PkgConfig::hyperscan PkgConfig::re2
  EXCEPT "/builtin\\.cpp$")
target_include_directories(redcause_match SYSTEM PRIVATE ${highway_INCLUDE_DIRS})
add_executable(precompile-patterns scan/match/precompile_main.cpp)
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

add_folder(scan USES match LIBRARIES PkgConfig::archive BZip2::BZip2 PkgConfig::pugixml EXCEPT "^scan/match/")
target_sources(redcause_scan PRIVATE scan/match/builtin.cpp)
embed_files(redcause_scan patterns ${precompiled})

add_folder(verdict USES scan)

add_folder(store USES verdict LIBRARIES PkgConfig::sqlite PkgConfig::zstd)
file(GLOB migrations CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/db/*.sql")
embed_files(redcause_store migrations ${migrations})

add_folder(views USES store scan)

add_folder(service USES http views LIBRARIES Boost::url "$<${unless_static}:PkgConfig::systemd>")
# Stored scans are labelled with the code that made them, so that `reclassify` knows which a new release outdates.
file(GLOB_RECURSE scanner_sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" scan/match/*pp
  scan/extract/*pp model/scan.*pp base/text.*pp base/random_tokens.*pp)
add_custom_command(
  OUTPUT "${CMAKE_CURRENT_BINARY_DIR}/scanner.sha256"
  COMMAND "${CMAKE_COMMAND}" -E sha256sum ${scanner_sources} > "${CMAKE_CURRENT_BINARY_DIR}/scanner.sha256"
  DEPENDS ${scanner_sources}
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  COMMENT "Hashing the scanner's sources")
embed_files(redcause_service scanner "${CMAKE_CURRENT_BINARY_DIR}/scanner.sha256")
embed_files(redcause_service api "${PROJECT_SOURCE_DIR}/docs/openapi.json")
file(GLOB web_files CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/web/*.*")
embed_files(redcause_service web ${web_files})

add_folder(adapters/git USES model)
add_folder(adapters/clone USES service git)
add_folder(adapters/jenkins USES service git)
add_folder(adapters/wrapper USES service git)
add_folder(adapters/experiment USES service)
add_folder(adapters/mcp USES service)
add_folder(adapters/forge USES http views LIBRARIES OpenSSL::Crypto PkgConfig::systemd)
add_folder(adapters/link USES http store LIBRARIES PkgConfig::nats PkgConfig::systemd)

add_folder(apps/commands USES clone jenkins wrapper experiment mcp)
add_folder(apps USES commands EXCEPT "^apps/(commands|static)/")
add_library(built_in_libraries OBJECT apps/static/libraries.cpp)
target_link_libraries(built_in_libraries PRIVATE redcause_base)
add_program(redcause apps/redcause_main.cpp apps redcause.toml)
# Loading OpenSSL takes longer than scanning a usual log. The two services start once, and get the system's updates.
set_target_properties(redcause PROPERTIES BUILT_IN_OPENSSL ON)
add_program(redcause-bot apps/bot_main.cpp forge bot.toml)
add_program(redcause-link apps/link_main.cpp link link.toml)

# `redcause` without `serve`, for jobs in any container. It is left out where nothing links statically, as with sanitizers.
include(CheckLinkerFlag)
set(CMAKE_TRY_COMPILE_CONFIGURATION "${CMAKE_BUILD_TYPE}")
check_linker_flag(CXX -static REDCAUSE_LINKS_STATICALLY)
if(REDCAUSE_LINKS_STATICALLY)
  add_executable(redcause-static apps/redcause_main.cpp apps/static/name_services.cpp apps/static/serve_command.cpp)
  set_target_properties(redcause-static PROPERTIES FULLY_STATIC ON BUILT_IN_OPENSSL ON)
  target_link_libraries(redcause-static PRIVATE built_in_libraries redcause_commands -static)
  install(CODE "if(TARBALL)
    file(INSTALL \"$<TARGET_FILE:redcause-static>\" DESTINATION \"\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_BINDIR}\" USE_SOURCE_PERMISSIONS)
    execute_process(COMMAND \"${CMAKE_STRIP}\" \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_BINDIR}/redcause-static\")
  endif()")
endif()
