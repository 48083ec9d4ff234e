#pragma once

#include <map>
#include <utility>

#include "sim/timing/sm/operation.hpp"

namespace hgemmsim::timing {

bool reads_register_file(const Operand& operand);

/// Follows the reuse cache along straight-line code. It has an entry for each bank and each place
/// among the sources, which holds a register marked .reuse until that bank and place are read
/// again.
class ReuseCache {
 public:
  explicit ReuseCache(int banks) : banks_(banks) {}

  /// What the instruction must read from each bank. It then leaves its own operands in the cache.
  BankReads read(const Instruction& instruction);
  void clear() { held_.clear(); }

 private:
  int banks_;
  std::map<std::pair<std::size_t, std::uint32_t>, std::uint32_t> held_;  ///< By place and bank.
};

/// What a memory instruction reads from and writes to each bank.
BankReads registers_moved(const Instruction& instruction, int banks);

/// PTX has no register numbers yet; ptxas will spread its reads over the banks.
BankReads evenly(const BankReads& reads, int banks);

}  // namespace hgemmsim::timing
