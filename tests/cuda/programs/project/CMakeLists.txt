cmake_minimum_required(VERSION 3.22)
project(square LANGUAGES CXX CUDA)
find_package(CUDAToolkit REQUIRED)

add_library(code OBJECT main.cu)
# CMake names the static runtime with -l for the first, and by its path for the second.
add_executable(by_default $<TARGET_OBJECTS:code>)
add_executable(by_target $<TARGET_OBJECTS:code>)
target_link_libraries(by_target PRIVATE CUDA::cudart_static)
