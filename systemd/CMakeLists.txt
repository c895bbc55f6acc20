configure_file(redcause.service.in redcause.service @ONLY)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/redcause.service" redcause.socket DESTINATION lib/systemd/system)
install(FILES sysusers.conf DESTINATION lib/sysusers.d RENAME redcause.conf)
install(FILES redcause.toml DESTINATION "${CMAKE_INSTALL_DOCDIR}")

configure_file(redcause-bot.service.in redcause-bot.service @ONLY)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/redcause-bot.service" DESTINATION lib/systemd/system)
install(FILES bot.toml DESTINATION "${CMAKE_INSTALL_DOCDIR}")
