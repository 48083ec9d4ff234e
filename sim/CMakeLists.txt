# A folder may include only the folders that it links, so the order here is the layering.
hgemmsim_library(base base yaml-cpp OpenSSL::Crypto ${CMAKE_DL_LIBS})
target_link_libraries(hgemmsim_base PRIVATE spdlog::spdlog)
hgemmsim_library(isa isa hgemmsim_base)
hgemmsim_library(config config hgemmsim_isa)
hgemmsim_library(ptx ptx hgemmsim_config)
hgemmsim_library(sass sass hgemmsim_config)
hgemmsim_library(workload workload hgemmsim_config spdlog::spdlog Threads::Threads hwy::hwy)
set_source_files_properties(workload/panel_product.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
hgemmsim_library(trace trace hgemmsim_config PkgConfig::zstd)
hgemmsim_library(exec exec hgemmsim_trace hwy::hwy)
# Loops over lanes and elements vectorise only if floating-point operations have no side effects.
foreach(library hgemmsim_workload hgemmsim_exec)
  target_compile_options(${library} PRIVATE -fno-math-errno -fno-trapping-math)
endforeach()
set_source_files_properties(exec/lane_kernels.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
hgemmsim_library(timing timing hgemmsim_trace Threads::Threads)
hgemmsim_library(report report hgemmsim_timing hgemmsim_workload nlohmann_json::nlohmann_json)
hgemmsim_library(estimate estimate hgemmsim_report hgemmsim_exec)
hgemmsim_library(run run hgemmsim_estimate hgemmsim_ptx hgemmsim_sass)
hgemmsim_optimise(1 hgemmsim_config hgemmsim_report hgemmsim_run)
hgemmsim_optimise(2 hgemmsim_isa hgemmsim_ptx hgemmsim_sass hgemmsim_trace hgemmsim_estimate)
add_subdirectory(api)

if(HGEMMSIM_PROGRAM)
  hgemmsim_library(page page hgemmsim_base)
  hgemmsim_library(views views hgemmsim_run hgemmsim_page)
  hgemmsim_library(runtime runtime hgemmsim_run)
  hgemmsim_optimise(1 hgemmsim_page hgemmsim_views hgemmsim_runtime)
endif()

set_source_files_properties(base/data_folder.cpp PROPERTIES
  COMPILE_DEFINITIONS HGEMMSIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_definitions(hgemmsim_report PRIVATE HGEMMSIM_VERSION="${PROJECT_VERSION}")

# clang-tidy reads the settings of the folder that holds the compiled file, which in a unity build
# lies in the build tree.
foreach(folder config timing)
  configure_file(${folder}/.clang-tidy CMakeFiles/hgemmsim_${folder}.dir/.clang-tidy COPYONLY)
endforeach()

# The cycle loop runs through many small functions, which must inline into each other.
set_target_properties(hgemmsim_timing PROPERTIES UNITY_BUILD ON)
