# Builds the tests of docs/extending.md, and only the libraries that they need. run.sh sets
# PATCHED_COPY to a copy of the sources with the guide's changes.
cmake_minimum_required(VERSION 3.22)
project(guide LANGUAGES CXX)

find_package(GTest REQUIRED)
set(CMAKE_CXX_STANDARD 20)
add_compile_definitions(HWY_COMPILE_ONLY_STATIC)  # Compiles the lane operations for one CPU only.
add_subdirectory(${PATCHED_COPY} hgemmsim)

add_executable(guide_test
  ${PATCHED_COPY}/tests/config/oldest_first_test.cpp
  ${PATCHED_COPY}/tests/ptx/average_test.cpp
  ${PATCHED_COPY}/tests/ptx/ptx_harness.cpp)
set_target_properties(guide_test PROPERTIES UNITY_BUILD ON)
target_link_libraries(guide_test PRIVATE hgemmsim_ptx hgemmsim_functional GTest::gtest_main)
