#pragma once

#include "sim/base/error.hpp"
#include "sim/config/gpu_config.hpp"
#include "sim/isa/program.hpp"

// A trace's program bypasses the SASS and PTX readers, so these functions fit it to a GPU instead.
namespace hgemmsim {

/// Throws InputError, at `where`, with a list of the instructions that this GPU lacks.
void refuse_missing_features(const Program& program, const GpuConfig& gpu, const Location& where);

/// Assigns the stall counts and scoreboards that a compiler for this datapath would. The order of
/// the instructions is unchanged.
void derive_control(Program& program, const Datapath& datapath);

}  // namespace hgemmsim
