hgemmsim_library(study . hgemmsim_validate hgemmsim_views)
