#include "sim/timing/sm/register_reads.hpp"

#include <algorithm>
#include <set>

#include "sim/base/narrow.hpp"
#include "sim/isa/operand_access.hpp"

namespace hgemmsim::timing {
namespace {

void count_read(std::uint8_t& reads) { reads = narrow<std::uint8_t>(reads + 1); }

}  // namespace

bool reads_register_file(const Operand& operand) {
  return operand.kind == Operand::Kind::reg && !operand.uniform;
}

BankReads ReuseCache::read(const Instruction& instruction) {
  if (has_asynchronous_fragments(instruction.opcode)) return {};
  std::set<std::uint32_t> registers;
  for (std::size_t place = 0; place < instruction.sources.size(); ++place) {
    const Operand& source = instruction.sources[place];
    if (!reads_register_file(source)) continue;
    const auto entry = held_.find({place, source.index % banks_});
    const bool cached = entry != held_.end() && entry->second == source.index;
    for (std::uint32_t index = source.index; index < source.index + source.words; ++index) {
      if (!cached) registers.insert(index);
      held_.erase({place, index % banks_});
    }
    if (source.reuse) held_[{place, source.index % banks_}] = source.index;
  }
  BankReads reads{};
  for (const std::uint32_t index : registers) count_read(reads[index % banks_]);
  return reads;
}

BankReads registers_moved(const Instruction& instruction, int banks) {
  BankReads moved{};
  const auto count = [&](const Operand& operand) {
    if (!reads_register_file(operand)) return;
    for (std::uint32_t word = 0; word < operand.words; ++word)
      count_read(moved[(operand.index + word) % banks]);
  };
  for_each_read(instruction, count);
  std::ranges::for_each(instruction.destinations, count);
  return moved;
}

BankReads evenly(const BankReads& reads, int banks) {
  int total = 0;
  for (const int count : reads) total += count;
  BankReads even{};
  std::fill_n(even.begin(), banks, narrow<std::uint8_t>(total / banks));
  return even;
}

}  // namespace hgemmsim::timing
