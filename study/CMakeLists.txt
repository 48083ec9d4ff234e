hgemmsim_library(study . hgemmsim_validate hgemmsim_views)
hgemmsim_optimise(g hgemmsim_study)
