#include "sim/frontend/ptx/passes/passes.hpp"

namespace hgemmsim::ptx {
namespace {

void clean(Function& function) {
  propagate(function);
  remove_dead_code(function);
}

void remove_repeated_work(Function& function) {
  clean(function);
  hoist_loop_invariants(function);
  eliminate_common_subexpressions(function);
  clean(function);
}

}  // namespace

void legalise(Function& function) {
  remove_copies_within_statements(function);
  tie_accumulators(function);
  yield_in_polling_loops(function);
}

void optimise(Function& function) {
  convert_to_ssa(function);
  clean(function);
  evaluate_constant_functions(function);
  contract_multiply_adds(function);
  fold_address_offsets(function);
  remove_repeated_work(function);
  merge_shared_loads(function);
  clean(function);
  fuse_nodes(function);
  remove_repeated_work(function);

  tie_accumulators(function);
  coalesce_copies(function);
  if_convert(function);
  yield_in_polling_loops(function);
}

}  // namespace hgemmsim::ptx
