#pragma once

#include "sim/cuda/blas/plan.hpp"

namespace hgemmsim::blas {

/// A rough time for a feasible plan, without the costs that all plans share. It only ranks the
/// plans of one family, and is never reported.
double estimated_cycles(const Plan& plan, const Problem& problem, const Machine& machine);

}  // namespace hgemmsim::blas
