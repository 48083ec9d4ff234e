#pragma once

#include <map>
#include <utility>

#include "sim/timing/sm/operation.hpp"

namespace hgemmsim::timing {

bool reads_register_file(const Operand& operand);

/// The operand reuse cache, followed along straight-line code. It has an entry for each bank and
/// source operand slot, which holds a register marked .reuse until that bank and slot are read
/// again.
class ReuseCache {
 public:
  explicit ReuseCache(int banks) : banks_(banks) {}

  /// Returns the instruction's reads of each bank, and leaves its operands in the cache.
  BankReads read(const Instruction& instruction);
  void clear() { held_.clear(); }

 private:
  int banks_;
  /// Keyed by slot and bank.
  std::map<std::pair<std::size_t, std::uint32_t>, std::uint32_t> held_;
};

/// What a memory instruction reads from and writes to each bank.
BankReads registers_moved(const Instruction& instruction, int banks);

/// PTX has no register numbers yet; ptxas will spread its reads over the banks.
BankReads evenly(const BankReads& reads, int banks);

}  // namespace hgemmsim::timing
