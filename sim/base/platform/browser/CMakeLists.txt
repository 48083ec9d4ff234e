# In a browser, these files replace the platform's files of the same names, and the simulator has
# no processes, sockets or coroutines. A native build only lists them for clang-tidy.
file(GLOB replacements RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
if(EMSCRIPTEN)
  get_target_property(sources hgemmsim_base SOURCES)
  foreach(file IN LISTS replacements ITEMS child_process.cpp coroutine.cpp local_socket.cpp)
    list(FILTER sources EXCLUDE REGEX /platform/${file})
  endforeach()
  list(TRANSFORM replacements PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
  set_target_properties(hgemmsim_base PROPERTIES SOURCES "${sources};${replacements}")
elseif(HGEMMSIM_TESTS)
  add_library(hgemmsim_browser OBJECT EXCLUDE_FROM_ALL ${replacements})
  target_link_libraries(hgemmsim_browser PRIVATE hgemmsim_options)
endif()
