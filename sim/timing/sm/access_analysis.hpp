#pragma once

#include <algorithm>
#include <type_traits>
#include <utility>

#include "sim/isa/operand_access.hpp"
#include "sim/timing/sm/instruction_buffer.hpp"

namespace hgemmsim::timing {

/// The addresses of a warp of 64 lanes.
using WideAddresses = std::array<std::uint64_t, kMaxWarpSize>;

inline int count_lanes(WarpMask lanes) {
  return lanes == kAllLanes ? kWarpSize : std::popcount(lanes);
}

/// A count of one access's lines, wavefronts or bytes. It needs no check, since 64 lanes move at
/// most 2,048 bytes whatever the GPU's description.
constexpr std::uint16_t per_access(std::size_t count) { return static_cast<std::uint16_t>(count); }

/// Works out what one memory instruction of one warp costs. `Addresses` is LaneAddresses or
/// WideAddresses. Only the patterns of the former are remembered.
template <class Addresses>
struct AccessAnalysis {
  static constexpr bool kIsWide = std::is_same_v<Addresses, WideAddresses>;
  using Mask = std::conditional_t<kIsWide, WarpMask, LaneMask>;

  const Instruction& instruction;
  const GpuConfig& gpu;
  Workspace& workspace;
  std::uint64_t local_base;
  Step& step;
  std::vector<LineAccess>& lines;
  const Program& program;
  int rank;

  /// Returns how many entries of `addresses` it used.
  int run(const Addresses* addresses, Mask lanes) const {
    const std::size_t lines_before = lines.size();
    const bool is_copy = instruction.opcode == Opcode::cp_async;
    step.wavefronts = 0;
    if (is_copy) {
      copy(addresses[0], addresses[1], lanes);
    } else if (instruction.address.space == Space::generic) {
      generic(*addresses, lanes);
    } else {
      in_space(instruction.address.space, *addresses, lanes);
    }
    step.lines = per_access(lines.size() - lines_before);
    if (step.lines == 0) step.wavefronts = std::max<std::uint16_t>(step.wavefronts, 1);
    return is_copy ? 2 : 1;
  }

  void in_space(Space space, const Addresses& addresses, Mask lanes) const {
    if (lanes == 0) return;
    if (space == Space::shared) shared(addresses, lanes);
    if (space == Space::global) global(addresses, lanes);
    if (space == Space::local) local(addresses, lanes);
    if (space == Space::constant) constant(addresses, lanes);
  }

  void generic(const Addresses& addresses, Mask lanes) const {
    Mask in_shared = 0;
    Mask in_local = 0;
    for_each_bit(lanes, [&](int lane) {
      in_shared |= Mask{addresses[lane] >> 32 == kSharedWindow >> 32} << lane;
      in_local |= Mask{addresses[lane] >> 32 == kLocalWindow >> 32} << lane;
    });
    in_space(Space::shared, addresses, in_shared);
    in_space(Space::local, addresses, in_local);
    in_space(Space::global, addresses, lanes & ~in_shared & ~in_local);
  }

  Wavefronts wavefronts(Space space, const Addresses& addresses, Mask lanes,
                        BankAccess access) const {
    if constexpr (kIsWide) {
      return count_wavefronts(addresses, lanes, instruction.access_bytes, access, gpu.shared.banks);
    } else {
      WavefrontMemo& memo = workspace.memos[2 * step.pc + (space == Space::shared ? 0 : 1)];
      return memo.count(addresses, lanes, instruction.access_bytes, access, gpu.shared.banks);
    }
  }

  /// These two append to `lines`, and return the number of sectors.
  int coalesce_lanes(const Addresses& addresses, Mask lanes) const {
    if constexpr (kIsWide) {
      return coalesce(addresses, lanes, lines, LineGeometry(gpu.cache));
    } else {
      return own(workspace.coalescers).coalesce(addresses, lanes, lines);
    }
  }
  int split_copy(const Addresses& from, const Addresses& to, Mask lanes) const {
    if constexpr (kIsWide) {
      int sectors = 0;
      for (int first = 0; first < kMaxWarpSize; first += kWarpSize) {
        std::array<LaneAddresses, 2> half;
        std::copy_n(from.begin() + first, kWarpSize, half[0].begin());
        std::copy_n(to.begin() + first, kWarpSize, half[1].begin());
        sectors += own(workspace.copies)
                       .split(half[0], half[1], static_cast<LaneMask>(lanes >> first), lines);
      }
      return sectors;
    } else {
      return own(workspace.copies).split(from, to, lanes, lines);
    }
  }

  void shared(const Addresses& addresses, Mask lanes) const {
    BankAccess access = BankAccess::plain;
    if (instruction.opcode == Opcode::ld) access = BankAccess::shared_load;
    if (instruction.opcode == Opcode::atom) access = BankAccess::unmerged;
    if (const std::size_t matrices = moved_matrices(instruction); matrices > 0) {
      const std::size_t rows = 8 * std::min<std::size_t>(matrices, 4);
      lanes &= kAllLanes >> (kWarpSize - rows);
      if (lanes == 0) return;
    }
    const auto first = static_cast<std::uint32_t>(addresses[std::countr_zero(lanes)]);
    const bool may_be_remote =
        instruction.address.space == Space::generic || program.isa == Isa::ptx;
    if (may_be_remote && rank_named(first, program, rank) != rank) step.flags |= Step::kRemote;
    const Wavefronts cost = wavefronts(Space::shared, addresses, lanes, access);
    step.wavefronts += cost.actual;
    ++workspace.counters.shared_accesses;
    InstructionStatistics& statistics = workspace.instructions[step.pc];
    statistics.shared_wavefronts += cost.actual;
    statistics.shared_wavefronts_ideal += cost.ideal;
    if (cost.colliding != 0)
      statistics.worst_conflict =
          std::max(statistics.worst_conflict, {cost.actual, cost.colliding});
  }

  template <class Memo>
  Memo& own(std::vector<std::unique_ptr<Memo>>& memos) const {
    if (memos[step.pc] == nullptr) memos[step.pc] = std::make_unique<Memo>(LineGeometry(gpu.cache));
    return *memos[step.pc];
  }

  void count_sectors(int sectors) const {
    workspace.instructions[step.pc].global_sectors += sectors;
    if (instruction.opcode == Opcode::st) {
      workspace.counters.global_store_sectors += sectors;
    } else if (instruction.opcode != Opcode::atom) {
      workspace.counters.global_load_sectors += sectors;
    }
  }

  void global(const Addresses& addresses, Mask lanes) const {
    const std::size_t lines_before = lines.size();
    const int sectors = coalesce_lanes(addresses, lanes);
    count_sectors(sectors);
    step.wavefronts += wavefronts(Space::global, addresses, lanes, BankAccess::plain).actual;
    const int bytes = count_lanes(lanes) * instruction.access_bytes;
    if (bytes < sectors * gpu.cache.sector_bytes) step.flags |= Step::kPartialSectors;
    if (instruction.opcode == Opcode::st)
      step.value = per_access(bytes / (lines.size() - lines_before));
  }

  void copy(const Addresses& from, const Addresses& to, Mask lanes) const {
    // A lane that only writes zeros has no source address.
    Mask reading = lanes;
    std::uint64_t any_zero = 0;
    for (const std::uint64_t address : from) any_zero |= address - 1;
    if (any_zero >> 63 != 0)
      for_each_bit(lanes, [&](int lane) { reading &= ~(Mask{from[lane] == 0} << lane); });
    if (!instruction.modifiers.bypass_l1) {
      const std::size_t lines_before = lines.size();
      count_sectors(coalesce_lanes(from, reading));
      // A wavefront moves data from one line of L1, so rows from different lines never conflict.
      const Wavefronts to_write = wavefronts(Space::shared, to, lanes, BankAccess::unmerged);
      const std::size_t sources = lines.size() - lines_before;
      step.wavefronts = per_access(
          std::cmp_less(sources, to_write.ideal) || sources == 1 ? to_write.actual : sources);
      return;
    }
    // Data from L2 fills the array beside the loads' wavefronts, but zeros pass through the banks.
    const int sectors = split_copy(from, to, reading);
    count_sectors(sectors);
    workspace.counters.l1_miss_sectors += sectors;
    step.flags |= Step::kCounted;
    if (reading != lanes)
      step.wavefronts =
          per_access(wavefronts(Space::shared, to, lanes & ~reading, BankAccess::unmerged).actual +
                     (reading == 0 ? 1 : 0));
  }

  /// Word w of all lanes is contiguous, so lanes at one offset coalesce and never conflict.
  void local(const Addresses& offsets, Mask lanes) const {
    step.flags |= Step::kLocal;
    for (int word = 0; word * 4 < instruction.access_bytes; ++word) {
      Addresses addresses;
      for (int lane = 0; lane < std::ssize(addresses); ++lane) {
        const std::uint64_t index = static_cast<std::uint32_t>(offsets[lane]) / 4 + word;
        addresses[lane] = local_base + (index * gpu.isa.warp_size + lane) * 4;
      }
      coalesce(addresses, lanes, lines, LineGeometry(gpu.cache));
      step.wavefronts += kIsWide ? 2 : 1;
    }
  }

  void constant(const Addresses& addresses, Mask lanes) const {
    while (lanes != 0) {
      const std::uint64_t address = addresses[std::countr_zero(lanes)];
      for_each_bit(lanes, [&](int lane) { lanes &= ~(Mask{addresses[lane] == address} << lane); });
      ++step.wavefronts;
    }
  }
};

}  // namespace hgemmsim::timing
