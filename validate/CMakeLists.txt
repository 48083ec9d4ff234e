hgemmsim_library(validate . hgemmsim_cuda ${CMAKE_DL_LIBS})
hgemmsim_optimise(g hgemmsim_validate)
