#include "sim/analysis/access.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "sim/analysis/words.hpp"
#include "sim/config/gpu_config.hpp"
#include "sim/isa/operand_access.hpp"
#include "sim/isa/tensor_map.hpp"
#include "sim/workload/expression.hpp"

namespace hgemmsim::analysis {
namespace {

using timing::BankAccess;

/// The lanes whose address lies in `space`.
LaneMask lanes_in(Space space, Space form, LaneMask lanes, const LaneAddresses& addresses) {
  if (form != Space::generic) return form == space ? lanes : 0;
  LaneMask found = 0;
  for_each_bit(lanes, [&](int lane) {
    const std::uint64_t window = addresses[lane] >> 32 << 32;
    const Space place = window == kSharedWindow ? Space::shared : Space::global;
    if (window != kLocalWindow && place == space) found |= 1U << lane;
  });
  return found;
}

BankAccess bank_rule(Opcode opcode) {
  if (opcode == Opcode::ld) return BankAccess::shared_load;
  return opcode == Opcode::atom || opcode == Opcode::cp_async ? BankAccess::unmerged
                                                              : BankAccess::plain;
}

std::int64_t value_for_lane(const std::string& text, int lane, const Location& where) {
  const Number value = evaluate(text, {{"lane", lane}}, where);
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return *integer;
  throw InputError(where, fmt::format("'{}' is not a whole number", text));
}

/// How many different values the lanes' addresses have after division by `unit`, a power of two.
int distinct_units(const WarpAccess& access, int unit) {
  LaneAddresses units;
  auto end = units.begin();
  const int shift = std::countr_zero<unsigned>(unit);
  for_each_bit(access.lanes, [&](int lane) { *end++ = access.addresses[lane] >> shift; });
  if (!std::is_sorted(units.begin(), end)) std::sort(units.begin(), end);
  return std::unique(units.begin(), end) - units.begin();
}

}  // namespace

WarpAccess access_in(Space space, const TraceEvent& event, const Instruction& instruction,
                     const LaneAddresses* entries) {
  WarpAccess access{space, instruction.access_bytes, bank_rule(instruction.opcode), 0};
  if (entries == nullptr || !accesses_memory(instruction.opcode)) return access;
  const bool is_copy = instruction.opcode == Opcode::cp_async;
  const LaneAddresses& addresses = entries[is_copy && space == Space::shared ? 1 : 0];
  access.lanes =
      lanes_in(space, is_copy ? space : instruction.address.space, event.enabled, addresses);
  if (const std::size_t matrices = moved_matrices(instruction); matrices > 0)
    access.lanes &= kAllLanes >> (kWarpSize - 8 * std::min<std::size_t>(matrices, 4));
  const std::uint64_t kept = space == Space::shared ? UINT32_MAX : UINT64_MAX;
  for_each_bit(access.lanes, [&](int lane) {
    access.addresses[lane] = addresses[lane] & kept;
    // A cp.async lane that only zero-fills reads no global memory.
    if (space == Space::global && addresses[lane] == 0 && is_copy) access.lanes &= ~(1U << lane);
  });
  return access;
}

WarpAccess access_from_formula(const std::string& address, const std::string& condition,
                               int bytes) {
  WarpAccess access{.bytes = bytes, .lanes = 0};
  for (int lane = 0; lane < kWarpSize; ++lane) {
    if (value_for_lane(condition, lane, {"--lanes"}) == 0) continue;
    const std::int64_t value = value_for_lane(address, lane, {"--address"});
    if (value < 0 || value > UINT32_MAX || value % bytes != 0) {
      throw InputError({"--address"}, fmt::format("lane {} has address {}, but an access of {} "
                                                  "bytes needs a multiple of {} from 0 up to 2^32",
                                                  lane, value, bytes, bytes));
    }
    access.lanes |= 1U << lane;
    access.addresses[lane] = value;
  }
  if (access.lanes == 0) throw InputError({"--lanes"}, "it holds for no lane");
  return access;
}

WarpAccess matrix_access(int pitch, int swizzle) {
  constexpr int kRowBytes = 16;
  if (pitch % kRowBytes != 0)
    throw InputError({"--ldmatrix"}, "rows lie a multiple of 16 bytes apart");
  WarpAccess access{.bytes = kRowBytes};
  for (int lane = 0; lane < kWarpSize; ++lane)
    access.addresses[lane] = swizzled(lane % 16 * pitch + lane / 16 * kRowBytes, swizzle);
  return access;
}

WarpAccess AccessFormula::access() const {
  if (matrix_pitch != 0) return matrix_access(matrix_pitch, swizzle);
  WarpAccess described = access_from_formula(address, lanes, bytes);
  described.space = space;
  described.rule = is_store ? BankAccess::plain : BankAccess::shared_load;
  return described;
}

std::string AccessFormula::name() const {
  return access_name({.opcode = matrix_pitch != 0 ? Opcode::ldmatrix
                                : is_store        ? Opcode::st
                                                  : Opcode::ld},
                     space);
}

timing::Wavefronts wavefronts_of(const WarpAccess& access, int banks) {
  return timing::count_wavefronts(access.addresses, access.lanes, access.bytes, access.rule, banks);
}

int useful_bytes(const WarpAccess& access) { return distinct_units(access, 1) * access.bytes; }

int global_lines(const WarpAccess& access) { return distinct_units(access, kLineBytes); }

int ideal_sectors(const WarpAccess& access, int sector_bytes) {
  return divide_up(useful_bytes(access), sector_bytes);
}

Cost cost_of(const WarpAccess& access, int banks) {
  const auto cost = [](std::uint64_t actual, std::uint64_t ideal) { return Cost{actual, ideal}; };
  if (access.space != Space::shared)
    return cost(distinct_units(access, kSectorBytes), ideal_sectors(access, kSectorBytes));
  const timing::Wavefronts wavefronts = wavefronts_of(access, banks);
  return cost(wavefronts.actual, wavefronts.ideal);
}

std::uint64_t lane_stride(const WarpAccess& access) {
  std::map<std::uint64_t, int> counts;
  std::uint64_t previous = access.addresses[std::countr_zero(access.lanes) % kWarpSize];
  for_each_bit(access.lanes, [&](int lane) {
    const std::uint64_t address = access.addresses[lane];
    if (address != previous) ++counts[std::max(address, previous) - std::min(address, previous)];
    previous = address;
  });
  if (counts.empty()) return 0;
  return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })
      ->first;
}

std::vector<BankVisit> schedule_banks(const WarpAccess& access, int banks) {
  const int group =
      timing::lanes_in_group(access.addresses, access.lanes, access.bytes, access.rule, banks);
  const int words = divide_up(access.bytes, kWordBytes);
  std::vector<BankVisit> visits;
  int earlier = 0;
  for (int first = 0; first < kWarpSize; first += group) {
    std::map<int, std::vector<std::uint64_t>> queues;
    int longest = 0;
    for_each_bit(access.lanes & kAllLanes >> (kWarpSize - group) << first, [&](int lane) {
      for (int i = 0; i < words; ++i) {
        const std::uint64_t word = access.addresses[lane] / kWordBytes + i;
        const int bank = word % banks;
        std::vector<std::uint64_t>& queue = queues[bank];
        const auto found =
            access.rule == BankAccess::unmerged ? queue.end() : std::ranges::find(queue, word);
        const int turn = found - queue.begin();
        if (found == queue.end()) queue.push_back(word);
        visits.push_back({lane, bank, earlier + turn, turn >= divide_up(words, banks)});
        longest = std::max(longest, turn + 1);
      }
    });
    earlier += longest;
  }
  return visits;
}

}  // namespace hgemmsim::analysis
