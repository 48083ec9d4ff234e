find_package(GTest REQUIRED)
include(GoogleTest)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

# As hgemmsim_test, for tests that start the program, with the fixture of cli/cli_test.hpp.
function(hgemmsim_program_test folder)
  hgemmsim_test(${folder} hgemmsim_workload nlohmann_json::nlohmann_json ${ARGN})
  target_sources(${folder}_test PRIVATE cli/cli_test.cpp)
  target_compile_definitions(${folder}_test PRIVATE HGEMMSIM_BIN="$<TARGET_FILE_DIR:hgemmsim>")
  add_dependencies(${folder}_test hgemmsim)
endfunction()

hgemmsim_test(base hgemmsim_base)
hgemmsim_test(isa hgemmsim_isa)
hgemmsim_test(config hgemmsim_config)
hgemmsim_test(ptx hgemmsim_ptx hgemmsim_functional)
hgemmsim_test(sass hgemmsim_sass hgemmsim_functional)
hgemmsim_test(workload hgemmsim_workload)
hgemmsim_optimise(1 workload_test)  # It multiplies matrices itself.
hgemmsim_test(sync hgemmsim_sync)
hgemmsim_test(trace hgemmsim_trace)
hgemmsim_test(functional hgemmsim_functional)
hgemmsim_test(timing hgemmsim_timing)
hgemmsim_test(report hgemmsim_report)
hgemmsim_test(driver hgemmsim_driver)
hgemmsim_test(sampling hgemmsim_driver)
hgemmsim_test(agreement hgemmsim_validate)
hgemmsim_test(hopper hgemmsim_validate)
hgemmsim_program_test(cards hgemmsim_driver)
hgemmsim_program_test(study hgemmsim_study hgemmsim_analysis)

hgemmsim_program_test(cli hgemmsim::hgemmsim)
target_compile_definitions(cli_test PRIVATE CMAKE_PROGRAM="${CMAKE_COMMAND}" GENERATOR="${CMAKE_GENERATOR}"
  BUILD_FOLDER="${PROJECT_BINARY_DIR}" COMPILER="${CMAKE_CXX_COMPILER}" FLAGS="${CMAKE_CXX_FLAGS}")
add_executable(outside_project outside_project/main.cpp)
target_link_libraries(outside_project PRIVATE hgemmsim::hgemmsim)

hgemmsim_program_test(validate hgemmsim_validate)
add_library(mock_driver MODULE validate/mock/mock_driver.cpp)
target_link_libraries(mock_driver PRIVATE hgemmsim_options)
# Like NVIDIA's own libraries, it is not instrumented.
target_compile_options(mock_driver PRIVATE -fno-sanitize=all)
add_dependencies(validate_test mock_driver)
target_compile_definitions(validate_test PRIVATE MOCK_DRIVER="$<TARGET_FILE:mock_driver>")

hgemmsim_program_test(lab hgemmsim_lab)
hgemmsim_program_test(analysis hgemmsim_lab)
find_path(CUDA_OCCUPANCY_FOLDER cuda_occupancy.h PATHS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES include)
if(CUDA_OCCUPANCY_FOLDER)
  target_include_directories(analysis_test SYSTEM PRIVATE ${CUDA_OCCUPANCY_FOLDER})
endif()

hgemmsim_program_test(cuda hgemmsim_cuda)
# These stand for a user's programs, into which the shim libraries are loaded.
foreach(program scripted clocks)
  add_executable(${program}_program cuda/programs/${program}.cpp)
  target_link_libraries(${program}_program PRIVATE hgemmsim_options Threads::Threads ${CMAKE_DL_LIBS})
  target_compile_options(${program}_program PRIVATE -fno-sanitize=all)
  target_link_options(${program}_program PRIVATE -fno-sanitize=all)
  add_dependencies(cuda_test ${program}_program)
endforeach()
add_dependencies(validate_test scripted_program)
foreach(test cuda_test validate_test)
  target_compile_definitions(${test} PRIVATE SCRIPTED_PROGRAM="$<TARGET_FILE:scripted_program>")
endforeach()
target_compile_definitions(cuda_test PRIVATE CLOCKS_PROGRAM="$<TARGET_FILE:clocks_program>"
  CMAKE_PROGRAM="${CMAKE_COMMAND}" GENERATOR="${CMAKE_GENERATOR}")

if(HGEMMSIM_PYTHON)
  file(GLOB python_tests CONFIGURE_DEPENDS python/*_test.py)
  foreach(file IN LISTS python_tests)
    cmake_path(GET file STEM name)
    add_test(NAME Python.${name} COMMAND ${Python_EXECUTABLE} -B -m pytest -p no:cacheprovider ${file})
    set_tests_properties(Python.${name} PROPERTIES ENVIRONMENT
      "PYTHONPATH=${PROJECT_BINARY_DIR}/python;HGEMMSIM_PROGRAM=$<TARGET_FILE:hgemmsim>;HGEMMSIM_CACHE=${PROJECT_BINARY_DIR}/test-cache;TRITON_HOME=${PROJECT_BINARY_DIR}/test-cache")
  endforeach()
endif()

if(HGEMMSIM_LAB AND EXISTS ${PROJECT_SOURCE_DIR}/.tools/venv/bin/pytest)
  set(chromium browser_test.py -k chromium)
  set(firefox browser_test.py -k firefox)
  set(server server_test.py)
  foreach(name chromium firefox server)
    add_test(NAME Lab.${name} COMMAND ${PROJECT_SOURCE_DIR}/.tools/venv/bin/python -B -m pytest
      -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/lab/${${name}})
    set_tests_properties(Lab.${name} PROPERTIES COST 200 ENVIRONMENT
      "PYTHONPATH=${PROJECT_SOURCE_DIR}/lab;HGEMMSIM_PROGRAM=$<TARGET_FILE:hgemmsim>;HGEMMSIM_CACHE=${PROJECT_BINARY_DIR}/test-cache")
  endforeach()
endif()

hgemmsim_program_test(blas shim_cublasLt)

add_test(NAME Guide COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/guide/run.sh ${CMAKE_COMMAND}
  -G ${CMAKE_GENERATOR} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER})
set_tests_properties(Guide PROPERTIES PROCESSORS 2)

target_sources(driver_test PRIVATE fuzz/fuzzer.cpp fuzz/targets.cpp)
if(HGEMMSIM_FUZZER)
  add_executable(fuzzer fuzz/fuzzer.cpp fuzz/targets.cpp)
  target_link_libraries(fuzzer PRIVATE hgemmsim_driver)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
  foreach(parser isa ptx sass workload trace)
    target_compile_options(hgemmsim_${parser} PRIVATE -fsanitize=fuzzer-no-link)
  endforeach()
endif()
