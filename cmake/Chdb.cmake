# Finds or fetches libchdb.so and links it into the build folder, where the programs load it from.

set(chdb_version "26.7.3-stable.1")
set(chdb_sha512 "5cff7b98caa7739b59a4a432c11f0dedc2d3b073624e61ebdf4a42e66ce8de35a6ba48ca9f62016bad1cd81fe059435cb858ce3235a8a2b408082a81563e70a7")
set(CHDB_ROOT "$ENV{CHDB_ROOT}" CACHE PATH "A folder that holds libchdb.so; empty fetches it")

function(fetch_chdb folder)
  if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    message(FATAL_ERROR "chDB is fetched for x86-64 only: set CHDB_ROOT to a folder with libchdb.so")
  endif()
  find_program(NPM_PROGRAM npm REQUIRED)
  message(NOTICE "Fetching chDB ${chdb_version} (180 MB) into ${folder}")
  set(aside "${folder}.partial")
  file(REMOVE_RECURSE ${aside})
  file(MAKE_DIRECTORY ${aside})
  execute_process(
    COMMAND ${NPM_PROGRAM} pack --loglevel=error @chdb/lib-linux-x64-gnu@${chdb_version}
    WORKING_DIRECTORY ${aside}
    OUTPUT_VARIABLE archive OUTPUT_STRIP_TRAILING_WHITESPACE
    COMMAND_ERROR_IS_FATAL ANY)
  file(SHA512 ${aside}/${archive} actual)
  if(NOT actual STREQUAL chdb_sha512)
    message(FATAL_ERROR "${archive} has SHA-512 ${actual}, expected ${chdb_sha512}")
  endif()
  file(ARCHIVE_EXTRACT INPUT ${aside}/${archive} DESTINATION ${aside} PATTERNS package/libchdb.so)
  file(RENAME ${aside}/package ${folder})
  file(REMOVE_RECURSE ${aside})
endfunction()

if(CHDB_ROOT)
  set(chdb_folder ${CHDB_ROOT})
else()
  set(chdb_folder "$ENV{HOME}/.cache/dimsmith/chdb-${chdb_version}")
  file(LOCK "${chdb_folder}.lock")
  if(NOT EXISTS ${chdb_folder}/libchdb.so)
    fetch_chdb(${chdb_folder})
  endif()
  file(LOCK "${chdb_folder}.lock" RELEASE)
endif()

if(NOT EXISTS ${chdb_folder}/libchdb.so)
  message(FATAL_ERROR "There is no libchdb.so in ${chdb_folder}")
endif()
file(CREATE_LINK ${chdb_folder}/libchdb.so ${PROJECT_BINARY_DIR}/libchdb.so SYMBOLIC)
set(CMAKE_BUILD_RPATH "$ORIGIN")

# Under AddressSanitizer chDB needs two shims, and one of them must follow it in link order, so
# there the programs link it.
if(DIMSMITH_SANITIZE)
  add_library(chdb_free_shim SHARED ${CMAKE_CURRENT_LIST_DIR}/sanitizer/free.cpp)
  add_library(sanitized_chdb INTERFACE)
  target_sources(sanitized_chdb INTERFACE ${CMAKE_CURRENT_LIST_DIR}/sanitizer/runtime.cpp)
  target_link_directories(sanitized_chdb INTERFACE ${PROJECT_BINARY_DIR})
  target_link_libraries(sanitized_chdb INTERFACE -Wl,--no-as-needed -lchdb chdb_free_shim)
  link_libraries(sanitized_chdb)
endif()
