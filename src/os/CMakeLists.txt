add_layer(os fmt::fmt PkgConfig::zlib Threads::Threads)

pkg_check_modules(systemd IMPORTED_TARGET libsystemd)
if(systemd_FOUND)
  target_link_libraries(os PRIVATE PkgConfig::systemd)
  set_source_files_properties(notify.cpp PROPERTIES COMPILE_DEFINITIONS MFAKTD_SYSTEMD)
else()
  message(WARNING "No libsystemd: the program will work, but its service units will not")
endif()
