#pragma once

#include <deque>
#include <functional>
#include <optional>

#include "sim/functional/checks/shadow_registers.hpp"
#include "sim/functional/checks/shared_memory_checks.hpp"
#include "sim/functional/memory_areas.hpp"
#include "sim/sync/mbarrier.hpp"

namespace hgemmsim::functional {

/// Executes a warp's instructions while tracking undefined values (see undefined.hpp), and logs a
/// hazard when one reaches global memory, an address or control flow. It changes no value and no
/// event of the run.
class WarpChecker {
 public:
  /// If `code` is null the checks are off, and only is_watching(), resume() and fail_wait() may be
  /// called.
  void reset(const CheckedProgram* code, const StepPool& pool, Frame& frame, LaneMask lanes);

  /// Whether every instruction must pass through execute(), not only those that are always checked.
  bool is_watching() const { return watching_; }
  /// Runs an instruction's steps and checks them. `active` is the active mask.
  void execute(U32 pc, LaneMask active, LaneMask enabled, std::span<const Step> steps);
  /// Applies the wait that ended the warp's last chunk, except for the lanes in which it failed.
  void resume() {
    if (has_waited_) end_waits();
  }
  void fail_wait(LaneMask lanes);
  /// The hazard that the last instruction's address depends on, if any.
  const std::optional<Hazard>& undefined_address() const { return undefined_address_; }

  /// Called by a shuffle, with the lanes whose source lane is inactive.
  void on_shuffle(LaneMask from_inactive);

  // Hooks that a memory step calls for each area that it accesses (check_accesses.cpp).
  void on_load(const Area& area, LaneMask lanes, const LaneAddresses& addresses);
  /// `data` names the rows that are stored.
  void on_store(const Area& area, LaneMask lanes, const LaneAddresses& addresses, const Slot* data);
  /// Called before the atomic is performed. `operand` names the row of its first source.
  void on_atomic(const Area& area, LaneMask lanes, const LaneAddresses& addresses, Slot operand);

  // Hooks for asynchronous copies and mbarriers (check_copies.cpp).
  /// Called for a cp.async. `reading` holds the enabled lanes that read global memory.
  void on_copy(const Area& shared, const LaneAddresses& targets, LaneMask reading);
  /// Called for a write that an mbarrier counts: a bulk copy or st.async to the block of this rank.
  /// `state` is the mbarrier's state before `signal`.
  void on_counted_write(int lane, int rank, const Signal& signal, U64 state, U32 address,
                        U32 bytes);
  /// Called after on_copy() or on_counted_write(), if the source buffer has unwritten bytes.
  void on_copy_from_global(int lane, const Area& global, const std::byte* from, const std::byte* to,
                           U32 bytes);
  /// Called after on_counted_write(), for a copy between blocks.
  void on_copy_from_shared(int lane, const std::byte* from, const std::byte* to, U32 bytes);
  /// Returns whether on_bulk_store_bytes() must see each piece that the store writes.
  bool on_bulk_store(int lane, const std::byte* from, U32 bytes, const Area& global);
  void on_bulk_store_bytes(int lane, const std::byte* from, const Area& global, const std::byte* to,
                           U32 bytes);
  /// Called when the enabled lanes start to wait for these phases of these mbarriers.
  void on_wait(const LaneAddresses& barriers, const LaneAddresses& parities);
  /// Called for any other mbarrier operation, before it is applied to `state`.
  void on_signal(int lane, const Signal& signal, U64 state);

  /// Called before a wgmma computes (check_products.cpp). `a` is empty if A is in registers.
  void on_wgmma(const std::optional<FactorLayout>& a, const FactorLayout& b, bool adds);

  // Hooks for tcgen05 (check_tensor_memory.cpp).
  /// Reports it if one of the instruction's first sources is undefined.
  void check_tmem_operands(std::size_t sources);
  void on_tmem_allocation(int rank, U32 first_column, U32 columns);
  /// Returns whether on_tmem_load() must see each cell that a load reads from these columns.
  bool begin_tmem_load(U32 first_column, U32 end_column);
  void on_tmem_load(int lane, U32 word, TmemCell cell);
  void on_tmem_store(int lane, const Operand& source, TmemCell cell);
  /// Called for each input of a product or a copy, in shared or in tensor memory. They return its
  /// undefined parts.
  TmemLines on_tcgen05_read(int lane, int rank, const FactorLayout& factor);
  TmemLanes on_tcgen05_read(int lane, int rank, U32 first_column, U32 columns);
  void on_tcgen05_write(int lane, int rank, const TmemWrite& write);

 private:
  using Effect = Hazard::Effect;
  using Role = CheckedProgram::Role;

  /// Lanes that branched on an undefined value and have not yet reconverged.
  struct UndefinedBranch {
    const BranchRegion* region = nullptr;
    LaneMask lanes = 0;
    Origin origin;
  };
  /// A register that a wgmma in flight writes, or reads as its A operand.
  struct RegisterInFlight {
    U32 group = 0;  ///< The wgmma's commit group; 0 if there is no such wgmma.
    U32 pc = 0;
    bool is_written = false;
  };
  /// The lanes in which the low and the high half of one register of a product are undefined.
  using HalfLanes = std::array<LaneMask, 2>;
  struct UndefinedFactors;
  /// A location in the shared memory of any block of the cluster.
  struct SharedLocation {
    SharedMemoryChecks& memory;
    U32 offset;
  };

  // warp_checker.cpp
  void execute_watched(LaneMask active, std::span<const Step> steps);
  void run_steps(std::span<const Step> steps);
  void reconverge(LaneMask active);
  void follow_guard(LaneMask active);
  void follow_branch(LaneMask lanes, const Origin& origin);
  void follow_inputs();
  void follow_results();
  void update_watching();
  /// The lanes among `lanes` in which an operand is undefined; `origin_` then says why.
  LaneMask find_undefined(const Operand& operand, LaneMask lanes);
  void check_address(const Address& address, LaneMask lanes);
  void poison_results(LaneMask lanes, const Origin& origin);
  Hazard::Side side(int lane) const;
  Hazard report(const Origin& origin, int lane, Effect effect) const;
  void report(const Hazard& hazard) const;
  const Instruction& instruction() const { return code_->program().instructions[pc_]; }

  // check_accesses.cpp
  /// The bytes that one step moves for each lane.
  U32 step_bytes() const { return std::min<U32>(instruction().access_bytes, kGranuleBytes); }
  ShadowMemory* shadow_of(const Area& area);
  SharedLocation locate_shared(const std::byte* byte) const;
  SharedMemoryChecks& shared_of(int rank) const;
  ByteMask unwritten_in_global(const Area& area, const std::byte* place, U32 bytes) const;
  Origin origin_in_global(int lane, const Area& area, const std::byte* place, ByteMask bytes) const;
  void deliver_loaded(const Step& step);
  void follow_bitwise_atomic(const Area& shared, LaneMask lanes, const LaneAddresses& addresses,
                             const Row& operands);
  ShadowBytes stored_shadow(int lane, const Slot* data);
  void check_pending_reads(const Area& area, LaneMask lanes, const LaneAddresses& addresses);
  void check_pending_reads(int lane, const SharedMemoryChecks& memory, SharedRange range) const;

  // check_copies.cpp
  void check_initialised(int lane, U32 barrier);
  void follow_group_waits(bool enabled);
  void end_waits();
  void end_copies(U32 last_group);

  // check_products.cpp
  void follow_mma();
  /// Calls `visit` with the rows of A, or the columns of B, that have an undefined element.
  void for_each_undefined_line(int rank, const FactorLayout& factor, int lane,
                               const std::function<void(U32)>& visit);
  void find_undefined_in_factor(const FactorLayout& factor, std::span<std::uint8_t> undefined);
  void find_undefined_results(const UndefinedFactors& factors, const Operand* c);
  void finish_product();
  void follow_registers_in_flight();
  void inherit_flight();
  void end_register_flights(U32 last_group);

  // check_tensor_memory.cpp
  TensorMemoryChecks& tensor_checks() const;
  TensorMemoryChecks::Group open_tcgen05_group() const;
  void end_tcgen05_groups(const Signal& wait);

  const CheckedProgram* code_ = nullptr;
  Frame* frame_ = nullptr;
  bool watching_ = false;
  ShadowRegisters registers_;
  ShadowMemory local_;
  U32 local_pitch_ = 0;  ///< The bytes per lane in `local_`.
  std::vector<UndefinedBranch> branches_;

  // The instruction being executed.
  U32 pc_ = 0;
  const CheckedProgram::Entry* entry_ = nullptr;
  bool shadowing_ = false;     ///< The instruction's steps also run on shadow values.
  bool accessed_ = false;      ///< The current step accessed memory, so it must not run again.
  Origin origin_;              ///< The origin of the instruction's undefined input.
  LaneMask poisoned_ = 0;      ///< Lanes in which all the instruction's results are undefined.
  LaneMask loaded_lanes_ = 0;  ///< Lanes that have an entry in `loaded_`.
  std::vector<ShadowBytes> loaded_;
  std::vector<HalfLanes>
      product_;  ///< For each result of a product or a tcgen05.ld, unless all are defined.
  std::optional<Hazard> undefined_address_;

  // Asynchronous operations.
  AsyncGroups groups_;
  /// Pending cp.async batches, each with its commit group.
  std::deque<std::pair<U32, std::shared_ptr<CopyBatch>>> copies_;
  bool last_copies_open_ = false;  ///< The next cp.async of the same group joins the last batch.
  std::vector<Signal> waits_;      ///< The mbarrier waits that ended the last chunk.
  bool has_waited_ = false;
  std::vector<RegisterInFlight> in_flight_;
  bool any_in_flight_ = false;
  U32 tcgen05_commits_ = 0;
};

/// Whether the checks are on, and this area of global memory has bytes that nothing has written.
inline bool may_be_unwritten(const Frame& frame, const Area& global) {
  return frame.checker != nullptr && global.space == Space::global &&
         frame.block->launch->global.partly_written(global.region) != nullptr;
}

}  // namespace hgemmsim::functional
