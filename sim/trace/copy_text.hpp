#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/trace/address_formula.hpp"
#include "sim/trace/trace_source.hpp"

// A bulk copy in a text trace: `tile=0x1000 row=128 rows=64*8192 size=8192 mbarrier=0x400`.
namespace hgemmsim {

/// A bulk copy whose global address and mbarrier address are formulas.
struct ScriptedCopy {
  AddressFormula address;
  std::optional<AddressFormula> barrier;
  BulkCopy shape;
  std::size_t repeats = 0;

  BulkCopy evaluate(const AddressFormula::Variables& variables) const;
};

/// Parses one annotation of an event inside `depth` nested loops. `tile` starts a copy, and the
/// other keys add to it. Returns false if the key does not describe a copy.
bool read_copy_annotation(const std::string& key, Scanner& line, int depth,
                          std::vector<ScriptedCopy>& copies);

std::string copy_text(const BulkCopy& copy);

}  // namespace hgemmsim
