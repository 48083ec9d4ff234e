hgemmsim_library(validate . hgemmsim_driver ${CMAKE_DL_LIBS})
hgemmsim_optimise(g hgemmsim_validate)
