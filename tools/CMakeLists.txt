file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(hgemmsim ${sources})
target_link_libraries(hgemmsim PRIVATE hgemmsim_study hgemmsim_runtime hgemmsim_views
  Boost::program_options)
add_subdirectory(stand_in)

# The program loads this only when it is started as several ranks.
if(HGEMMSIM_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS CXX)
endif()
if(HGEMMSIM_MPI AND MPI_CXX_FOUND)
  add_library(hgemmsim-mpi MODULE mpi/mpi_ranks.cpp)
  target_link_libraries(hgemmsim-mpi PRIVATE hgemmsim_options MPI::MPI_CXX)
  set_target_properties(hgemmsim-mpi PROPERTIES
    PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  add_dependencies(hgemmsim hgemmsim-mpi)
endif()
