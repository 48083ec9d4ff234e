# A folder may include only the folders that it links, so the order here is the layering.
hgemmsim_library(base base yaml-cpp OpenSSL::Crypto Threads::Threads ${CMAKE_DL_LIBS})
target_link_libraries(hgemmsim_base PRIVATE spdlog::spdlog)
add_subdirectory(base/platform/browser)
hgemmsim_library(isa isa hgemmsim_base)
hgemmsim_library(config config hgemmsim_isa)
hgemmsim_library(ptx frontend/ptx hgemmsim_config)
hgemmsim_library(sass frontend/sass hgemmsim_config)
hgemmsim_library(toolchain frontend/toolchain hgemmsim_config spdlog::spdlog)
hgemmsim_library(workload workload hgemmsim_toolchain hwy::hwy)
set_source_files_properties(workload/panel_product.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
hgemmsim_library(sync sync hgemmsim_isa)
hgemmsim_library(trace trace hgemmsim_config hgemmsim_sync PkgConfig::zstd)
hgemmsim_library(functional functional hgemmsim_trace hwy::hwy)
# Loops over lanes and elements vectorise only if floating-point operations have no side effects.
foreach(library hgemmsim_workload hgemmsim_functional)
  target_compile_options(${library} PRIVATE -fno-math-errno -fno-trapping-math)
endforeach()
set_source_files_properties(functional/lane_kernels.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
hgemmsim_library(timing timing hgemmsim_trace)
hgemmsim_library(report report hgemmsim_timing hgemmsim_workload nlohmann_json::nlohmann_json)
hgemmsim_embed(hgemmsim_report page_assets.def report/html/assets)
hgemmsim_library(sampling sampling hgemmsim_timing hgemmsim_functional)
hgemmsim_library(driver driver hgemmsim_sampling hgemmsim_report hgemmsim_ptx hgemmsim_sass)
hgemmsim_optimise(1 hgemmsim_config hgemmsim_toolchain hgemmsim_report hgemmsim_driver)
hgemmsim_optimise(2 hgemmsim_isa hgemmsim_ptx hgemmsim_sass hgemmsim_sync hgemmsim_trace
  hgemmsim_sampling)

if(HGEMMSIM_PROGRAM)
  hgemmsim_library(analysis analysis hgemmsim_driver)
  hgemmsim_library(streams streams hgemmsim_driver)
  hgemmsim_library(lab lab hgemmsim_analysis hgemmsim_streams)
  hgemmsim_optimise(1 hgemmsim_analysis hgemmsim_streams hgemmsim_lab)
endif()
if(NOT EMSCRIPTEN)
  add_subdirectory(api)
endif()
if(HGEMMSIM_PROGRAM AND NOT EMSCRIPTEN)
  hgemmsim_library(cuda cuda hgemmsim_analysis hgemmsim_streams PkgConfig::lz4)
  hgemmsim_optimise(1 hgemmsim_cuda)
  add_subdirectory(cuda/shim)
  add_subdirectory(cuda/blas)
endif()

set_source_files_properties(base/platform/data_folder.cpp PROPERTIES
  COMPILE_DEFINITIONS HGEMMSIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_definitions(hgemmsim_report PRIVATE HGEMMSIM_VERSION="${PROJECT_VERSION}")

# clang-tidy reads the settings of the folder that holds the compiled file, which in a unity build
# lies in the build tree.
foreach(folder config timing)
  configure_file(${folder}/.clang-tidy CMakeFiles/hgemmsim_${folder}.dir/.clang-tidy COPYONLY)
endforeach()

# The cycle loop runs through many small functions, which must inline into each other.
set_target_properties(hgemmsim_timing PROPERTIES UNITY_BUILD ON)
