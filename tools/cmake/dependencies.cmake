# Finds the compiler and the libraries. One message names all that are missing, since someone who
# builds through pip has not run tools/setup.sh.

set(missing_packages "")
# hgemmsim_require(VARIABLE PACKAGE): this Debian package is missing unless the variable is true.
macro(hgemmsim_require variable package)
  if(NOT ${variable})
    list(APPEND missing_packages ${package})
  endif()
endmacro()

include(CheckLanguage)
if(NOT DEFINED ENV{CXX})
  check_language(CXX)
endif()
if(CMAKE_CXX_COMPILER OR DEFINED ENV{CXX})
  enable_language(CXX)
  find_package(Threads REQUIRED)
  foreach(package fmt hwy nlohmann_json PkgConfig yaml-cpp)
    find_package(${package} QUIET)
  endforeach()
  if(fmt_FOUND)  # spdlog's own CMake package fails without it.
    find_package(spdlog QUIET)
  endif()
  find_package(OpenSSL QUIET COMPONENTS Crypto)
  if(PKG_CONFIG_FOUND)
    pkg_check_modules(zstd QUIET IMPORTED_TARGET libzstd)
    pkg_check_modules(lz4 QUIET IMPORTED_TARGET liblz4)
  endif()
  if(HGEMMSIM_PROGRAM)
    find_package(Boost QUIET COMPONENTS program_options)
  endif()
  if(HGEMMSIM_PYTHON)
    find_package(Python 3.11 QUIET COMPONENTS Interpreter Development.Module)
  endif()
else()
  unset(CMAKE_CXX_COMPILER CACHE)  # The next run must look again.
  list(APPEND missing_packages g++)
endif()

hgemmsim_require(PKG_CONFIG_FOUND pkg-config)
hgemmsim_require(fmt_FOUND libfmt-dev)
hgemmsim_require(hwy_FOUND libhwy-dev)
hgemmsim_require(spdlog_FOUND libspdlog-dev)
hgemmsim_require(OPENSSL_FOUND libssl-dev)
hgemmsim_require(yaml-cpp_FOUND libyaml-cpp-dev)
hgemmsim_require(zstd_FOUND libzstd-dev)
hgemmsim_require(nlohmann_json_FOUND nlohmann-json3-dev)
if(HGEMMSIM_PROGRAM)
  hgemmsim_require(Boost_FOUND libboost-program-options-dev)
  hgemmsim_require(lz4_FOUND liblz4-dev)
endif()
if(HGEMMSIM_PYTHON)
  hgemmsim_require(Python_FOUND python3-dev)
  find_file(HGEMMSIM_CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js
    DOC "The copy of Chart.js that goes into the Python package")
  if(missing_packages)  # Only web pages need it, so it does not stop a build by itself.
    hgemmsim_require(HGEMMSIM_CHART_JS libjs-chart.js)
  endif()
endif()

if(missing_packages)
  list(JOIN missing_packages " " missing_packages)
  message(FATAL_ERROR "hgemmsim is compiled from source, and some packages that it needs are "
    "missing. On Debian 12, Ubuntu 24.04 or later, run this command and try again:\n"
    "  sudo apt-get install ${missing_packages}\n"
    "Elsewhere, install their equivalents, or use a wheel, which needs none of them.")
endif()
