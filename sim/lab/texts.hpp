#pragma once

#include "sim/lab/experiment.hpp"

namespace hgemmsim::lab {

/// A kernel's PTX as a student edits it. Comments that quote the CUDA source replace its line
/// information, so that reports name the lines of the PTX itself.
std::string editable_ptx(const Workload& workload, const GpuConfig& gpu);

/// What the page shows of an input before it runs: its parameters, and its texts as they are
/// without the experiment's edits.
Json describe_input(const Experiment& experiment, const EditedFiles& files);

}  // namespace hgemmsim::lab
