# The libraries for the WebAssembly build. They are compiled from the sources that
# fetch_lab_tools, in tools/packages.sh, puts into HGEMMSIM_SOURCES.
set(HGEMMSIM_SOURCES ${PROJECT_SOURCE_DIR}/.tools/sources CACHE PATH "The libraries' sources")
enable_language(C CXX)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
add_compile_options(-fwasm-exceptions -msimd128)
# fmt before 11.1 fails its own compile-time checks of format strings under Clang 20 and later.
add_compile_definitions(FMT_CONSTEVAL=)
# Boost before 1.81 uses std::unary_function, which libc++ has removed.
add_compile_definitions(BOOST_NO_CXX98_FUNCTION_BASE)

# wasm_library(NAME INCLUDE_FOLDER PATTERN...) compiles the files that match.
function(wasm_library name includes)
  list(TRANSFORM ARGN PREPEND ${HGEMMSIM_SOURCES}/)
  file(GLOB sources ${ARGN})
  if(NOT sources)
    message(FATAL_ERROR "${HGEMMSIM_SOURCES} lacks the source of ${name}; run tools/setup.sh --lab")
  endif()
  string(MAKE_C_IDENTIFIER wasm_${name} target)
  add_library(${target} STATIC ${sources})
  add_library(${name} ALIAS ${target})
  target_include_directories(${target} SYSTEM PUBLIC ${HGEMMSIM_SOURCES}/${includes})
  target_compile_options(${target} PRIVATE -w -Os)
endfunction()

wasm_library(fmt::fmt fmtlib/include fmtlib/src/format.cc)
wasm_library(spdlog::spdlog spdlog/include spdlog/src/spdlog.cpp spdlog/src/color_sinks.cpp
  spdlog/src/async.cpp)
target_link_libraries(wasm_spdlog__spdlog PUBLIC fmt::fmt)
target_compile_definitions(wasm_spdlog__spdlog PUBLIC SPDLOG_COMPILED_LIB SPDLOG_FMT_EXTERNAL)
wasm_library(yaml-cpp yaml-cpp/include yaml-cpp/src/*.cpp)
wasm_library(hwy::hwy highway highway/hwy/aligned_allocator.cc highway/hwy/targets.cc
  highway/hwy/abort.cc)
wasm_library(PkgConfig::zstd libzstd/lib libzstd/lib/common/*.c libzstd/lib/compress/*.c
  libzstd/lib/decompress/*.c)

# libmd stands in for OpenSSL, of which the simulator uses one function.
wasm_library(OpenSSL::Crypto libmd/include libmd/src/sha2.c)
file(CONFIGURE OUTPUT libmd/config.h CONTENT "#include <endian.h>\n")
target_include_directories(wasm_OpenSSL__Crypto
  PRIVATE ${PROJECT_BINARY_DIR}/libmd INTERFACE ${PROJECT_SOURCE_DIR}/lab/wasm)

# Only these header-only libraries are taken from the host, whose other headers are not for
# WebAssembly.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/headers)
foreach(folder boost nlohmann)
  find_file(${folder}_headers ${folder} PATHS /usr/include NO_CMAKE_FIND_ROOT_PATH REQUIRED)
  file(CREATE_LINK ${${folder}_headers} ${PROJECT_BINARY_DIR}/headers/${folder} SYMBOLIC)
endforeach()
include_directories(SYSTEM ${PROJECT_BINARY_DIR}/headers)
add_library(nlohmann_json::nlohmann_json INTERFACE IMPORTED GLOBAL)
add_library(Threads::Threads INTERFACE IMPORTED GLOBAL)
