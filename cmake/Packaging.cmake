# `cmake --install`, and the Debian package that `cpack` makes. All paths are relative to the prefix.

# One run path serves the build folder and every prefix, so installing need not rewrite the program.
set_target_properties(dimsmith PROPERTIES
  INSTALL_RPATH "$ORIGIN/../lib/dimsmith;$ORIGIN"
  INSTALL_RPATH_USE_LINK_PATH ON
  BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS dimsmith DESTINATION bin)
file(REAL_PATH ${chdb_folder}/libchdb.so chdb_library)
install(FILES ${chdb_library} DESTINATION lib/dimsmith RENAME libchdb.so)

# install_output(PATH ARGUMENTS) installs what `dimsmith ARGUMENTS` prints, packed if PATH ends in .gz.
function(install_output path arguments)
  cmake_path(GET path PARENT_PATH folder)
  cmake_path(GET path FILENAME name)
  set(file ${PROJECT_BINARY_DIR}/${name}.installed)
  if(name MATCHES "\\.gz$")
    set(packing "COMMAND gzip --no-name")
  endif()
  install(CODE "
    file(REMOVE \"${file}\")
    execute_process(COMMAND \"$<TARGET_FILE:dimsmith>\" ${arguments} ${packing}
      WORKING_DIRECTORY \"${PROJECT_BINARY_DIR}\" OUTPUT_FILE \"${file}\" COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES ${file} DESTINATION ${folder} RENAME ${name})
endfunction()

install_output(share/man/man1/dimsmith.1.gz "usage man")
install_output(share/bash-completion/completions/dimsmith "usage bash")
install_output(share/doc/dimsmith/engine-licenses.txt.gz
  "sql --format TSVRaw \"SELECT library_name, license_type, license_text FROM system.licenses\"")

install(DIRECTORY xml DESTINATION share/dimsmith)
install(DIRECTORY docs DESTINATION share/doc/dimsmith)
install(FILES README.md LICENSE NOTICE DESTINATION share/doc/dimsmith)
install(FILES NOTICE DESTINATION share/doc/dimsmith RENAME copyright)
install(FILES packaging/dimsmith.service DESTINATION lib/systemd/system)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The dimsmith project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "keeps ClickHouse dictionaries right")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "Joins source tables into slowly-changing dimensions, publishes them as\nClickHouse dictionaries, and serves their rows over HTTP.")
set(CPACK_STRIP_FILES ON)
set(CPACK_THREADS 0)
set(CPACK_DEBIAN_COMPRESSION_TYPE zstd)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "adduser, ca-certificates, tzdata")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
foreach(script postinst prerm postrm)
  list(APPEND CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/packaging/debian/${script})
endforeach()
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
