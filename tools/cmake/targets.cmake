# One library a folder and one test program a folder, each made of the sources found there.

add_library(hgemmsim_options INTERFACE)
target_include_directories(hgemmsim_options INTERFACE ${PROJECT_SOURCE_DIR})
# Contracting a * b + c on the host would change simulated bits.
target_compile_options(hgemmsim_options INTERFACE
  -ffp-contract=off -Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers
  $<$<BOOL:${HGEMMSIM_WERROR}>:-Werror>)
# GCC 12 warns falsely inside std::string (GCC bug 105329).
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  target_compile_options(hgemmsim_options INTERFACE -Wno-restrict)
endif()
target_link_libraries(hgemmsim_options INTERFACE fmt::fmt)

# A project that includes this one and names no build type still gets a usable simulator.
target_compile_options(hgemmsim_options INTERFACE $<$<CONFIG:>:-O2>)

# hgemmsim_optimise(LEVEL TARGET...): a release build spends less on code that is seldom run.
function(hgemmsim_optimise level)
  foreach(target IN LISTS ARGN)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O${level}>)
  endforeach()
endfunction()

# hgemmsim_library(NAME FOLDER [LIBRARY...]) defines hgemmsim_NAME. The folder may include only
# itself and what it links, which tools/check_includes.py checks. A subfolder with a CMakeLists.txt
# builds itself.
function(hgemmsim_library name folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  file(GLOB_RECURSE subprojects ${folder}/*/CMakeLists.txt)
  foreach(subproject IN LISTS subprojects)
    cmake_path(GET subproject PARENT_PATH subfolder)
    file(GLOB_RECURSE its_sources ${subfolder}/*.cpp)
    list(REMOVE_ITEM sources ${its_sources})
  endforeach()
  add_library(hgemmsim_${name} STATIC ${sources})
  target_link_libraries(hgemmsim_${name} PUBLIC hgemmsim_options ${ARGN})
  string(COMPARE NOTEQUAL ${CMAKE_SYSTEM_NAME} Emscripten position_independent)
  set_target_properties(hgemmsim_${name} PROPERTIES
    POSITION_INDEPENDENT_CODE ${position_independent} CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endfunction()

# hgemmsim_embed(TARGET NAME FOLDER) lets TARGET include NAME, a list of {"file name", "text"} pairs
# for the text files in FOLDER.
function(hgemmsim_embed target name folder)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(pairs "")
  foreach(file IN LISTS files)
    cmake_path(GET file FILENAME file_name)
    file(READ ${file} text)
    string(APPEND pairs "{\"${file_name}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT embedded/${name} CONTENT "@pairs@" @ONLY)
  target_include_directories(${target} SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded)
endfunction()

# hgemmsim_test(FOLDER [LIBRARY...]) defines FOLDER_test.
function(hgemmsim_test folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_test ${sources})
  target_link_libraries(${folder}_test PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  hgemmsim_optimise(0 ${folder}_test)
  gtest_discover_tests(${folder}_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
    PROPERTIES ENVIRONMENT HGEMMSIM_CACHE=${PROJECT_BINARY_DIR}/test-cache)
endfunction()
