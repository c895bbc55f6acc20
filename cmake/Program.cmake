add_custom_target(programs)

# add_program(NAME MAIN FOLDER CONFIGURATION) builds MAIN and FOLDER's library into NAME, and installs it with its manual
# page and its completions. packaging/ adds systemd/NAME.service.in and systemd/CONFIGURATION.
function(add_program name main folder configuration)
  add_executable(${name} ${main})
  target_link_libraries(${name} PRIVATE built_in_libraries redcause_${folder})
  target_link_options(${name} PRIVATE LINKER:--as-needed)
  add_dependencies(programs ${name})
  set_property(TARGET programs APPEND PROPERTY NAMES ${name})
  set_property(TARGET programs APPEND PROPERTY CONFIGURATIONS ${configuration})

  set(out "${CMAKE_CURRENT_BINARY_DIR}/${name}")
  add_custom_command(TARGET ${name} POST_BUILD
    COMMAND ${name} --manual > "${out}.1"
    COMMAND ${name} --completions bash > "${out}.bash"
    COMMAND ${name} --completions zsh > "${out}.zsh"
    COMMAND ${name} --completions fish > "${out}.fish"
    BYPRODUCTS "${out}.1" "${out}.bash" "${out}.zsh" "${out}.fish")
  install(TARGETS ${name})
  install(FILES "${out}.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
  install(FILES "${out}.bash" DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions" RENAME ${name})
  install(FILES "${out}.zsh" DESTINATION "${CMAKE_INSTALL_DATADIR}/zsh/site-functions" RENAME _${name})
  install(FILES "${out}.fish" DESTINATION "${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d")
endfunction()
