#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "sim/base/numbers.hpp"
#include "sim/config/scheduler_policy.hpp"

namespace hgemmsim::timing {

/// The next instruction of each warp of a sub-core that has its operands, or knows when it will.
/// For each it keeps the cycle from which its issue port is open, and the cycles that closed ports
/// have cost it. Slots are updated four at a time, without a branch. Times are doubles, since x86
/// has vector minima and maxima for those.
class IssueWindow {
 public:
  /// The cycles for which a ready instruction found its pipe's port and the dispatch port closed.
  struct Stalls {
    Cycle pipe, dispatch;
  };

  /// Adds an instruction that is ready from `ready` on. Its ports open at the other two times.
  void add(int slot, int port, Cycle ready, Cycle port_opens, Cycle dispatch_opens) {
    used_groups_ = std::max(used_groups_, slot / kLanes + 1);
    Group& group = groups_[static_cast<unsigned>(slot) / kLanes];
    const unsigned lane = static_cast<unsigned>(slot) % kLanes;
    const Cycle eligible = std::max(ready, port_opens);
    group.port[lane] = port;
    group.ready[lane] = static_cast<double>(ready);
    group.eligible[lane] = static_cast<double>(eligible);
    group.pipe_stall[lane] = static_cast<double>(port_opens == kNever ? 0 : eligible - ready);
    group.dispatch_stall[lane] = static_cast<double>(std::max(ready, dispatch_opens) - ready);
  }

  Stalls stalls(int slot) const {
    const Group& group = groups_[static_cast<unsigned>(slot) / kLanes];
    const unsigned lane = static_cast<unsigned>(slot) % kLanes;
    return {static_cast<Cycle>(group.pipe_stall[lane]),
            static_cast<Cycle>(group.dispatch_stall[lane])};
  }

  /// The warps whose instruction is ready, with its pipe's port open.
  WarpSet eligible(Cycle now) const {
    const auto time = static_cast<double>(now);
    Bits found{};
    Bits bits{1, 2, 4, 8};
    for_each_group(*this, [&](const Group& group) {
      found |= group.eligible <= time ? bits : Bits{};
      bits <<= kLanes;
    });
    found |= __builtin_shufflevector(found, found, 2, 3, 0, 1);
    return found[0] | found[1];
  }

  /// The first cycle in which a warp is eligible.
  Cycle first_eligible() const {
    Times first = kNevers;
    for_each_group(*this, [&](const Group& group) { lower(first, group.eligible); });
    return earliest(first);
  }

  /// Removes an instruction that issues in the slot before cycle `from`, and closes its port and
  /// the dispatch port until they open again. Returns first_eligible(), which is at least `from`.
  Cycle issue(int slot, int port, Cycle from, Cycle port_opens, Cycle dispatch_opens) {
    const Times start = static_cast<double>(from) - Times{};
    const Times pipe_end = static_cast<double>(port_opens) - Times{};
    const Times dispatch_end = static_cast<double>(dispatch_opens) - Times{};
    Bits slots = Bits{0, 1, 2, 3} - slot;
    Times first = kNevers;
    for_each_group(*this, [&](Group& group) {
      const auto leaves = slots == 0;
      slots += kLanes;
      group.port = leaves ? kNevers : group.port;
      Times before = leaves ? kNevers : group.eligible;
      raise(before, start);
      Times after = group.port == static_cast<double>(port) ? pipe_end : Times{};
      raise(after, before);
      group.eligible = after;
      group.pipe_stall += after - before;
      lower(first, after);

      Times waits_from = group.ready;
      raise(waits_from, start);
      lower(waits_from, dispatch_end);
      group.dispatch_stall += dispatch_end - waits_from;
    });
    return earliest(first);
  }

  /// Closes a port until reopen().
  void close(int port) {
    for_each_group(*this, [&](Group& group) {
      group.eligible = group.port == static_cast<double>(port) ? kNevers : group.eligible;
    });
  }

  /// Opens a port that was closed from `from` until `until`. Returns the first cycle in which one
  /// of its warps is eligible.
  Cycle reopen(int port, Cycle from, Cycle until) {
    Times first = kNevers;
    for_each_group(*this, [&](Group& group) {
      const auto waits = group.port == static_cast<double>(port);
      Times before = static_cast<double>(from) - Times{};
      Times after = static_cast<double>(until) - Times{};
      raise(before, group.ready);
      raise(after, group.ready);
      group.pipe_stall += waits ? after - before : Times{};
      group.eligible = waits ? after : group.eligible;
      lower(first, waits ? after : kNevers);
    });
    return earliest(first);
  }

 private:
  static constexpr int kLanes = 4;
  using Times [[gnu::vector_size(8 * kLanes)]] = double;
  using Bits [[gnu::vector_size(8 * kLanes)]] = std::uint64_t;
  static constexpr auto kNoTime = static_cast<double>(kNever);
  static constexpr Times kNevers = {kNoTime, kNoTime, kNoTime, kNoTime};

  /// An empty slot has kNever for its port and as the cycle from which it is eligible.
  struct alignas(sizeof(Times)) Group {
    Times eligible = kNevers, port = kNevers;
    Times ready{}, pipe_stall{}, dispatch_stall{};
  };

  template <class Self, class Visit>
  static void for_each_group(Self& self, Visit visit) {
    auto* group = self.groups_.data();
    auto* const end = group + self.used_groups_;
    do visit(*group);
    while (++group != end);
  }
  static void raise(Times& times, const Times& floor) { times = times > floor ? times : floor; }
  static void lower(Times& times, const Times& limit) { times = times < limit ? times : limit; }
  static Cycle earliest(Times& times) {
    lower(times, __builtin_shufflevector(times, times, 2, 3, 0, 1));
    return static_cast<Cycle>(std::min(times[0], times[1]));
  }

  int used_groups_ = 1;
  std::array<Group, kMaxSubCoreWarps / kLanes> groups_;
};

}  // namespace hgemmsim::timing
