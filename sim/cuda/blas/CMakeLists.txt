# The libcublas.so.13 and libcublasLt.so.13 that `hgemmsim exec` gives a program. They are ordinary
# clients of the CUDA driver, with the PTX of kernels/blas built in. libcublasLt holds what they
# share.

function(hgemmsim_blas_library name)
  set(target shim_${name})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${name}-functions.txt)
  file(STRINGS ${name}-functions.txt lines REGEX "^[^#]")
  string(REGEX REPLACE "[ ;]+" ")\nHGEMMSIM_FUNCTION(" entries "${lines}")
  file(CONFIGURE OUTPUT ${name}/functions.def CONTENT "HGEMMSIM_FUNCTION(${entries})\n")
  # Programs ask for the functions under this version.
  file(CONFIGURE OUTPUT ${name}/versions.map
    CONTENT "lib${name}.so.13 { global: cublas*; _ZN8hgemmsim4blas*; local: *; };\n")
  add_library(${target} SHARED refusals.cpp ${ARGN})
  set_source_files_properties(refusals.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_include_directories(${target} SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name})
  target_link_libraries(${target} PRIVATE hgemmsim_options shim_cuda ${CMAKE_DL_LIBS})
  hgemmsim_optimise(1 ${target})
  # They are loaded into programs that have no sanitizer's runtime.
  target_compile_options(${target} PRIVATE -fno-sanitize=all)
  target_link_options(${target} PRIVATE -fno-sanitize=all -Wl,--as-needed
    -Wl,--version-script=${CMAKE_CURRENT_BINARY_DIR}/${name}/versions.map)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name} SOVERSION 13 INSTALL_RPATH $ORIGIN BUILD_RPATH_USE_ORIGIN ON
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${HGEMMSIM_MODULE_DIR})
  install(TARGETS ${target} DESTINATION ${HGEMMSIM_MODULE_DIR})
endfunction()

hgemmsim_blas_library(cublasLt device.cpp launch.cpp lt_descriptors.cpp lt_matmul.cpp plan.cpp
  plan_cost.cpp product.cpp status.cpp)
hgemmsim_embed(shim_cublasLt blas_listings.def ${PROJECT_SOURCE_DIR}/traces/listings/blas)

hgemmsim_blas_library(cublas cublas_handle.cpp cublas_products.cpp)
target_link_libraries(shim_cublas PRIVATE shim_cublasLt)
