#pragma once

#include <optional>

#include "sim/cuda/blas/plan.hpp"
#include "sim/cuda/blas/product.hpp"

namespace hgemmsim::blas {

/// Queues the product's kernel in `stream`. It uses `plan` if that is given, and at most `sm_limit`
/// SMs for a persistent kernel unless that is 0. It allocates nothing and never waits, so a graph
/// can capture it.
void launch_product(const Product& product, Handle stream, int sm_limit,
                    const std::optional<Plan>& plan = std::nullopt);

Batches batches_of(const Product& product);

}  // namespace hgemmsim::blas
