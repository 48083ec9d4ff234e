hgemmsim_library(study study hgemmsim_validate hgemmsim_analysis)
hgemmsim_optimise(g hgemmsim_study)

file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(hgemmsim ${sources})
target_link_libraries(hgemmsim PRIVATE hgemmsim_study hgemmsim_cuda hgemmsim_lab
  Boost::program_options)
hgemmsim_optimise(g hgemmsim)
add_dependencies(hgemmsim shim_cuda shim_cudart shim_cublas)

# The program loads this only when it is started as several ranks.
if(HGEMMSIM_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS CXX)
endif()
if(HGEMMSIM_MPI AND MPI_CXX_FOUND)
  add_library(hgemmsim-mpi MODULE mpi/mpi_ranks.cpp)
  target_link_libraries(hgemmsim-mpi PRIVATE hgemmsim_options MPI::MPI_CXX)
  set_target_properties(hgemmsim-mpi PROPERTIES
    PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${HGEMMSIM_MODULE_DIR}
    INSTALL_RPATH_USE_LINK_PATH ON)
  add_dependencies(hgemmsim hgemmsim-mpi)
  install(TARGETS hgemmsim-mpi DESTINATION ${HGEMMSIM_MODULE_DIR} COMPONENT system)
endif()
