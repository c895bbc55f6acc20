# CPack runs this on the installed files, before it packs them.
set(prefix "${CPACK_TEMPORARY_DIRECTORY}")
if(CPACK_GENERATOR STREQUAL DEB)
  string(APPEND prefix /usr)
endif()
set(doc "${prefix}/share/doc/redcause")

function(run)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

run("${CMAKE_CURRENT_LIST_DIR}/copyright" ${CPACK_REDCAUSE_BUILT_IN} OUTPUT_FILE "${doc}/copyright")

# What Debian's policy asks for.
if(CPACK_GENERATOR STREQUAL DEB)
  file(RENAME "${prefix}/share/zsh/site-functions" "${prefix}/share/zsh/vendor-completions")
  file(REMOVE "${doc}/LICENSE")
  configure_file("${CMAKE_CURRENT_LIST_DIR}/debian/lintian-overrides" "${prefix}/share/lintian/overrides/redcause" COPYONLY)
  string(TIMESTAMP now "%a, %d %b %Y %H:%M:%S +0000" UTC)
  file(WRITE "${doc}/changelog" "redcause (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium\n\n"
    "  * See CHANGELOG.md.\n\n -- ${CPACK_PACKAGE_CONTACT}  ${now}\n")
  file(GLOB pages "${prefix}/share/man/man1/*")
  run(gzip -9n "${doc}/changelog" ${pages})
endif()

# The checkout's modes and the umask must not show in a package.
run(find "${CPACK_TEMPORARY_DIRECTORY}" ! -name *credentials -exec chmod u=rwX,go=rX {} +)
