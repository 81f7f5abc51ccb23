find_package(Catch2 2.13 REQUIRED)

# Tests spend their time in servers and in dimsmith, so they are built for compile speed.
add_compile_options(-O0)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS support/*.cpp unit/*.cpp integration/*.cpp)
add_executable(dimsmith_tests ${test_sources})
compile_in_groups(dimsmith_tests)
set_source_files_properties(support/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(dimsmith_tests PRIVATE .)
target_link_libraries(dimsmith_tests PRIVATE dimsmith_core Catch2::Catch2 ${RDKAFKA_LIBRARY})
add_dependencies(dimsmith_tests dimsmith)
set_source_files_properties(support/test_project.cpp PROPERTIES
  COMPILE_DEFINITIONS DIMSMITH_REPOSITORY="${PROJECT_SOURCE_DIR}")

add_executable(chdb_server tools/chdb_server.cpp)
target_link_libraries(chdb_server PRIVATE dimsmith_core)
add_dependencies(dimsmith_tests chdb_server)
