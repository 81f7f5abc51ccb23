cmake_minimum_required(VERSION 3.25)
project(dimsmith VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(cmake/Toolchain.cmake)
include(cmake/Chdb.cmake)
include(cmake/EmbedFiles.cmake)
include(cmake/Unity.cmake)

find_package(Threads REQUIRED)
find_package(Boost 1.74 REQUIRED COMPONENTS program_options)
find_package(CURL REQUIRED)
find_package(EXPAT REQUIRED)
find_package(ODBC REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto SSL)
find_package(PostgreSQL REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(ZLIB REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)
find_package(spdlog REQUIRED)
find_library(CCTZ_LIBRARY cctz REQUIRED)
find_library(MICROHTTPD_LIBRARY microhttpd REQUIRED)
find_library(PROTOBUF_LIBRARY protobuf REQUIRED)
find_library(RDKAFKA_LIBRARY rdkafka REQUIRED)
find_library(XXHASH_LIBRARY xxhash REQUIRED)
find_library(ZIP_LIBRARY zip REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)
find_library(MARIADB_LIBRARY mariadb REQUIRED)
find_library(MYSQLCPPCONN_LIBRARY mysqlcppconn REQUIRED)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER core_sources EXCLUDE REGEX "/src/cli/")
add_library(dimsmith_core STATIC ${core_sources})
compile_in_groups(dimsmith_core)
target_include_directories(dimsmith_core PUBLIC src)
target_link_libraries(dimsmith_core
  PUBLIC fmt::fmt nlohmann_json::nlohmann_json Threads::Threads
  PRIVATE
    ${CCTZ_LIBRARY}
    ${CMAKE_DL_LIBS}
    ${MARIADB_LIBRARY}
    ${MICROHTTPD_LIBRARY}
    ${MYSQLCPPCONN_LIBRARY}
    ${PROTOBUF_LIBRARY}
    ${RDKAFKA_LIBRARY}
    ${XXHASH_LIBRARY}
    ${ZIP_LIBRARY}
    ${ZSTD_LIBRARY}
    CURL::libcurl
    EXPAT::EXPAT
    ODBC::ODBC
    OpenSSL::Crypto
    OpenSSL::SSL
    PostgreSQL::PostgreSQL
    SQLite::SQLite3
    ZLIB::ZLIB
    pugixml::pugixml
    spdlog::spdlog)

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.cpp)
add_executable(dimsmith ${cli_sources})
compile_in_groups(dimsmith)
target_link_libraries(dimsmith PRIVATE dimsmith_core Boost::program_options)
set_source_files_properties(src/cli/main.cpp PROPERTIES
  COMPILE_DEFINITIONS DIMSMITH_VERSION="${PROJECT_VERSION}")
embed_files(dimsmith status_assets.inc src/server/status.css src/server/icon.svg)
embed_files(dimsmith example_project.inc
  dimsmith.xml transforms/customers.xml dictionaries/customers.xml
  samples/crm/customer.csv samples/crm/address.csv samples/crm/city.csv)

include(cmake/Packaging.cmake)

add_executable(slow_link EXCLUDE_FROM_ALL bench/tools/slow_link.cpp)
add_executable(mock_kafka EXCLUDE_FROM_ALL bench/tools/mock_kafka.cpp)
target_link_libraries(mock_kafka PRIVATE ${RDKAFKA_LIBRARY})

find_package(Catch2 QUIET)
option(DIMSMITH_TESTS "Build the tests" ${Catch2_FOUND})
if(DIMSMITH_TESTS)
  add_subdirectory(tests)
endif()
