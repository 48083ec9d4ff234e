#pragma once

#include "sim/frontend/sass/listing.hpp"
#include "sim/isa/program.hpp"

namespace hgemmsim::sass {

/// Fills in all that the data sections say of the kernel `program.name`: its parameters, registers,
/// memory sizes, launch bounds, constant banks and device variables. The program's target must be
/// set.
void read_resources(const Listing& listing, std::uint64_t variable_base, Program& program);

/// See sass_variables().
std::vector<DeviceVariable> read_variables(const Listing& listing, std::uint64_t base);

}  // namespace hgemmsim::sass
