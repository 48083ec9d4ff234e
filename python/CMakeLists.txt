# The extension module hgemmsim._core. In a wheel, the package's folder is the installation's prefix.
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS core/*.cpp)
nanobind_add_module(_core NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(_core PRIVATE hgemmsim_analysis)
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)
add_dependencies(_core hgemmsim)
# clang-tidy checks what compile_commands.json lists, which must not be nanobind's own sources.
get_directory_property(nanobind_library BUILDSYSTEM_TARGETS)
list(REMOVE_ITEM nanobind_library _core)
set_target_properties(${nanobind_library} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

install(TARGETS _core DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)
if(HGEMMSIM_CHART_JS)
  file(REAL_PATH ${HGEMMSIM_CHART_JS} chart_js)
  install(FILES ${chart_js} DESTINATION share/hgemmsim RENAME chart.min.js
    COMPONENT python EXCLUDE_FROM_ALL)
else()
  message(WARNING "Without libjs-chart.js, web pages will need HGEMMSIM_CHART_JS to name Chart.js")
endif()

# With these links, PYTHONPATH=build/python imports the package from the checkout.
set(package ${CMAKE_CURRENT_BINARY_DIR}/hgemmsim)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB parts CONFIGURE_DEPENDS hgemmsim/*.py hgemmsim/*.pyi hgemmsim/py.typed hgemmsim/triton)
foreach(part IN LISTS parts CMAKE_RUNTIME_OUTPUT_DIRECTORY)
  cmake_path(GET part FILENAME name)
  file(CREATE_LINK ${part} ${package}/${name} SYMBOLIC)
endforeach()
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/hgemmsim_command ${package}_command SYMBOLIC)
