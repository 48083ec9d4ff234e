hgemmsim_library(validate . hgemmsim_run hgemmsim_page ${CMAKE_DL_LIBS})
hgemmsim_optimise(g hgemmsim_validate)
