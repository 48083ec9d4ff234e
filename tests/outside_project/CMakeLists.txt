# A project of its own that uses the library: an installed one or, given a URL, one that it builds.
cmake_minimum_required(VERSION 3.22)
project(outside_project LANGUAGES CXX)

if(HGEMMSIM_URL)
  include(FetchContent)
  FetchContent_Declare(hgemmsim GIT_REPOSITORY ${HGEMMSIM_URL} GIT_TAG ${HGEMMSIM_TAG})
  FetchContent_MakeAvailable(hgemmsim)
else()
  find_package(hgemmsim 0.1 REQUIRED)
endif()

add_executable(banks main.cpp)
target_link_libraries(banks PRIVATE hgemmsim::hgemmsim)
