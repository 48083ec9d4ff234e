# The browser lab: the simulator as WebAssembly, the static site around it, and a local server.
if(NOT HGEMMSIM_LAB)
  return()
endif()

find_program(HGEMMSIM_EMCMAKE emcmake HINTS ${PROJECT_SOURCE_DIR}/.tools/emscripten/bin REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
set(modules ${PROJECT_BINARY_DIR}/${HGEMMSIM_MODULE_DIR})

add_executable(hgemmsim-lab-server server/main.cpp)
target_link_libraries(hgemmsim-lab-server PRIVATE hgemmsim_base nlohmann_json::nlohmann_json
  PkgConfig::httplib)
set_target_properties(hgemmsim-lab-server PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${modules})
hgemmsim_optimise(g hgemmsim-lab-server)

# This project once more, with Emscripten's compiler.
include(ExternalProject)
set(wasm ${CMAKE_CURRENT_BINARY_DIR}/wasm)
ExternalProject_Add(lab_wasm SOURCE_DIR ${PROJECT_SOURCE_DIR} BINARY_DIR ${wasm}
  CONFIGURE_COMMAND ${HGEMMSIM_EMCMAKE} ${CMAKE_COMMAND} -G ${CMAKE_GENERATOR} <SOURCE_DIR>
    -DCMAKE_BUILD_TYPE=Release -DHGEMMSIM_WERROR=${HGEMMSIM_WERROR}
  BUILD_COMMAND ${CMAKE_COMMAND} --build <BINARY_DIR> --target simulator
  BUILD_ALWAYS ON INSTALL_COMMAND "")

add_custom_target(lab ALL
  COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/build_site.py ${wasm}/bin ${modules}/lab)
add_dependencies(lab lab_wasm hgemmsim-lab-server)

install(DIRECTORY ${modules}/lab DESTINATION ${HGEMMSIM_MODULE_DIR})
install(TARGETS hgemmsim-lab-server DESTINATION ${HGEMMSIM_MODULE_DIR})

if(HGEMMSIM_TESTS)  # The native build only lists this file for clang-tidy.
  add_library(lab_exports OBJECT EXCLUDE_FROM_ALL wasm/exports.cpp)
  target_link_libraries(lab_exports PRIVATE hgemmsim_options)
endif()
