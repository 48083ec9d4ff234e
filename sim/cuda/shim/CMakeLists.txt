# The libcudart.so.13 and libcuda.so.1 that `hgemmsim exec` gives a program. They hold none of the
# simulator: each function hands its arguments to the hgemmsim process.

function(hgemmsim_shim name version functions)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${functions})
  file(STRINGS ${functions} lines REGEX "^[^#]")
  string(REGEX REPLACE "[ ;]+" ")\nHGEMMSIM_FORWARD(" entries "${lines}")
  file(CONFIGURE OUTPUT ${name}/functions.def CONTENT "HGEMMSIM_FORWARD(${entries})\n")
  add_library(shim_${name} SHARED exports.cpp file_io.cpp ${ARGN})
  target_include_directories(shim_${name} SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name})
  target_link_libraries(shim_${name} PRIVATE hgemmsim_options)
  # They are loaded into programs that have no sanitizer's runtime.
  target_compile_options(shim_${name} PRIVATE -fno-sanitize=all)
  target_link_options(shim_${name} PRIVATE -fno-sanitize=all -Wl,--as-needed)
  set_target_properties(shim_${name} PROPERTIES
    OUTPUT_NAME ${name} SOVERSION ${version} UNITY_BUILD OFF INSTALL_RPATH $ORIGIN
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${HGEMMSIM_MODULE_DIR})
  install(TARGETS shim_${name} DESTINATION ${HGEMMSIM_MODULE_DIR})
endfunction()

# A library that every process of the program loads. It must not need the C++ runtime, of which a
# process may bring another version.
function(hgemmsim_hook name)
  add_library(hgemmsim-${name} MODULE ${ARGN})
  target_link_libraries(hgemmsim-${name} PRIVATE hgemmsim_options ${CMAKE_DL_LIBS})
  target_compile_options(hgemmsim-${name} PRIVATE
    -fno-sanitize=all -fno-exceptions -fno-threadsafe-statics)
  target_link_options(hgemmsim-${name} PRIVATE -fno-sanitize=all -Wl,--as-needed)
  set_target_properties(hgemmsim-${name} PROPERTIES UNITY_BUILD OFF
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${HGEMMSIM_MODULE_DIR})
  add_dependencies(shim_cuda hgemmsim-${name})
  install(TARGETS hgemmsim-${name} DESTINATION ${HGEMMSIM_MODULE_DIR})
endfunction()

hgemmsim_shim(cuda 1 driver-functions.txt connection.cpp export_table.cpp page_guard.cpp)
target_link_libraries(shim_cuda PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
hgemmsim_hook(audit loader_audit.cpp)
hgemmsim_hook(preload host_clock.cpp shared_runtime.cpp)
hgemmsim_hook(waits timed_waits.cpp)

hgemmsim_shim(cudart 13 runtime-functions.txt)
target_link_libraries(shim_cudart PRIVATE shim_cuda)
# Programs ask for the runtime's functions under this version.
file(CONFIGURE OUTPUT cudart/versions.map CONTENT "libcudart.so.13 { global: cu*; __cu*; };\n")
target_link_options(shim_cudart PRIVATE
  -Wl,--version-script=${CMAKE_CURRENT_BINARY_DIR}/cudart/versions.map)
