# libhgemmsim.so holds the simulator and exports only its one header, so users need none of the
# project's dependencies to build against it.
add_library(hgemmsim_api SHARED hgemmsim.cpp)
add_library(hgemmsim::hgemmsim ALIAS hgemmsim_api)
target_link_libraries(hgemmsim_api PRIVATE hgemmsim_driver)
target_link_options(hgemmsim_api PRIVATE LINKER:--exclude-libs,ALL)
target_include_directories(hgemmsim_api PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(hgemmsim_api INTERFACE cxx_std_17)
hgemmsim_optimise(1 hgemmsim_api)
set_target_properties(hgemmsim_api PROPERTIES
  OUTPUT_NAME hgemmsim EXPORT_NAME hgemmsim
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
