#pragma once

#include "sim/frontend/sass/listing.hpp"
#include "sim/isa/program.hpp"

namespace hgemmsim::sass {

/// Fills in all that the data sections say of the kernel `program.name`: its parameters, registers,
/// memory sizes, launch bounds, constant banks and device variables. `version` is 90 for sm_90a.
void read_resources(const Listing& listing, int version, std::uint64_t variable_base,
                    Program& program);

/// See sass_variables().
std::vector<DeviceVariable> read_variables(const Listing& listing, std::uint64_t base);

}  // namespace hgemmsim::sass
