# What `cmake --install` and CPack deliver. Every part finds the others by a relative path.
# A wheel takes every rule but those of the component `system`.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/hgemmsim)
install(TARGETS hgemmsim_api EXPORT hgemmsim COMPONENT system)
install(DIRECTORY sim/api/include/ TYPE INCLUDE COMPONENT system)
install(EXPORT hgemmsim NAMESPACE hgemmsim:: FILE hgemmsim-config.cmake DESTINATION ${package_dir}
  COMPONENT system)
write_basic_package_version_file(hgemmsim-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/hgemmsim-config-version.cmake DESTINATION ${package_dir}
  COMPONENT system)
install(DIRECTORY configs kernels traces DESTINATION share/hgemmsim)
install(DIRECTORY validate/corpus DESTINATION share/hgemmsim/validate)
if(NOT HGEMMSIM_PROGRAM)
  return()
endif()

install(TARGETS hgemmsim DESTINATION bin)
install(DIRECTORY validate/held_out validate/measurements validate/microbenchmarks validate/readings
  DESTINATION share/hgemmsim/validate)
install(DIRECTORY validate/dot_products validate/triton DESTINATION share/hgemmsim/validate
  USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)
install(FILES validate/corpus.yaml validate/corpus-small.yaml validate/ladder.yaml
  validate/large.yaml validate/lessons.yaml validate/power.yaml
  DESTINATION share/hgemmsim/validate)
install(DIRECTORY tools/completion DESTINATION share/hgemmsim/tools)
install(FILES tools/completion/hgemmsim.bash
  DESTINATION share/bash-completion/completions RENAME hgemmsim COMPONENT system)
install(FILES tools/completion/hgemmsim.zsh
  DESTINATION share/zsh/vendor-completions RENAME _hgemmsim COMPONENT system)
install(FILES tools/completion/hgemmsim.fish DESTINATION share/fish/vendor_completions.d
  COMPONENT system)
install(FILES README.md LICENSE DESTINATION share/doc/hgemmsim)
install(DIRECTORY docs DESTINATION share/doc/hgemmsim)
# The manual's links and examples reach these as they do in a checkout.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/links)
foreach(folder configs kernels traces validate)
  file(CREATE_LINK ../../hgemmsim/${folder} ${PROJECT_BINARY_DIR}/links/${folder} SYMBOLIC)
endforeach()
install(DIRECTORY ${PROJECT_BINARY_DIR}/links/ DESTINATION share/doc/hgemmsim COMPONENT system)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_PACKAGE_CONTACT "The hgemmsim maintainers")
  set(CPACK_PACKAGE_DESCRIPTION
    "Runs compiled CUDA kernels on a GPU that a YAML file describes, with the\nGPU's exact bits and a cause for every cycle. It needs no GPU.")
  set(CPACK_PACKAGE_FILE_NAME hgemmsim-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_STRIP_FILES ON)
  set(CPACK_VERBATIM_VARIABLES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS libjs-chart.js)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS OFF)
  include(CPack)
endif()
