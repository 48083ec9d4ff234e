# The project that tools/wheel.sh gives to scikit-build-core. It compiles nothing: it installs what
# the build in HGEMMSIM_BUILD has made.
cmake_minimum_required(VERSION 3.22)
project(hgemmsim_wheel LANGUAGES NONE)

install(SCRIPT ${HGEMMSIM_BUILD}/cmake_install.cmake ALL_COMPONENTS)

# The licences of the libraries that the wheel carries or has compiled in.
foreach(package libboost-program-options-dev libbrotli1 libcpp-httplib-dev libfmt-dev libhwy-dev libjs-chart.js liblz4-dev
    libspdlog-dev libssl-dev libyaml-cpp-dev libzstd-dev nlohmann-json3-dev)
  install(FILES /usr/share/doc/${package}/copyright DESTINATION share/doc/hgemmsim/licences
    RENAME ${package} OPTIONAL)
endforeach()
install(FILES /usr/share/common-licenses/Apache-2.0 DESTINATION share/doc/hgemmsim/licences OPTIONAL)
