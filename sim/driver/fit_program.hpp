#pragma once

#include "sim/base/error.hpp"
#include "sim/config/gpu_config.hpp"
#include "sim/isa/program.hpp"

// What a reader does for a GPU, done for the program of a trace.
namespace hgemmsim {

/// Throws InputError, at `where`, with a list of the instructions that this GPU lacks.
void refuse_missing_features(const Program& program, const GpuConfig& gpu, const Location& where);

/// Gives each instruction the stall count and dependence counters that a compiler for this
/// datapath would. The order of the instructions stays.
void derive_control(Program& program, const Datapath& datapath);

}  // namespace hgemmsim
