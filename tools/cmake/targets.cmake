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

# hgemmsim_library(NAME FOLDER [LIBRARY...]) defines hgemmsim_NAME.
function(hgemmsim_library name folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT sources)
    add_library(hgemmsim_${name} INTERFACE)
    target_link_libraries(hgemmsim_${name} INTERFACE hgemmsim_options ${ARGN})
    return()
  endif()
  add_library(hgemmsim_${name} STATIC ${sources})
  target_link_libraries(hgemmsim_${name} PUBLIC hgemmsim_options ${ARGN})
endfunction()

# hgemmsim_test(FOLDER [LIBRARY...]) defines FOLDER_test.
function(hgemmsim_test folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT sources)
    return()
  endif()
  add_executable(${folder}_test ${sources})
  set_target_properties(${folder}_test PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_link_libraries(${folder}_test PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  gtest_discover_tests(${folder}_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
    PROPERTIES ENVIRONMENT HGEMMSIM_CACHE=${PROJECT_BINARY_DIR}/test-cache)
endfunction()
