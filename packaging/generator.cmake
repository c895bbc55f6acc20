# CPack reads this before it makes each kind of package.
if(CPACK_GENERATOR STREQUAL TGZ)
  set(CPACK_CUSTOM_INSTALL_VARIABLES TARBALL=ON)
endif()
