# compile_in_groups(TARGET) compiles several of a folder's files at a time, so that the library
# headers are read once for them all. That halves a build from nothing.

option(DIMSMITH_UNITY "Compile a folder's files in groups" ON)

function(compile_in_groups target)
  set(group_size 12)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${DIMSMITH_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER "${folder}" folder)
    math(EXPR group "(0${files_in_${folder}}) / ${group_size}")
    math(EXPR files_in_${folder} "0${files_in_${folder}} + 1")
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder}_${group})
  endforeach()
endfunction()
