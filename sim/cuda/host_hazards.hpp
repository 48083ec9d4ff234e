#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "sim/cuda/work.hpp"
#include "sim/streams/timeline.hpp"

namespace hgemmsim::cuda {

/// Finds host code that touches memory which queued work may still be using on a GPU: it reads or
/// writes what a copy, a fill or a kernel writes, or it writes the source of a copy.
///
/// A task is pending until the host has waited for it or for a task that follows it. The program's
/// process is told the host memory of the pending tasks. It protects those pages, and prints the
/// warning itself at the access.
class HostHazards {
 public:
  HostHazards(bool enabled, Client& client, AddressSpace& memory)
      : enabled_(enabled), client_(client), memory_(memory) {}

  /// Call before `work` is executed. `after` lists the tasks that it depends on.
  void before_work(const Work& work, std::span<const Timeline::Id> after);
  /// Call after the work has been executed, with the id of its task.
  void after_work(const Work& work, Timeline::Id task);
  /// Records the dependences of a task, whether or not it has work.
  void add_task(Timeline::Id task, std::span<const Timeline::Id> after);

  /// Records that the host has synchronised with these tasks, and so with all their predecessors.
  void complete(std::span<const Timeline::Id> tasks);
  void complete_all();
  /// Sends the watched ranges to the program's process. Call before its code runs again.
  void publish();

 private:
  struct PendingRange {
    Timeline::Id task;
    WatchedRange range;
  };
  /// The contents of host-visible memory before a kernel.
  struct Snapshot {
    const Allocation* allocation;
    std::vector<std::byte> bytes;
  };

  void take_snapshots(const KernelWork& kernel);
  void watch_changes(Timeline::Id task, const Snapshot& before, const std::string& kernel);
  void watch_rows(Timeline::Id task, const Rows& rows, const CopyWork& shape, bool is_written,
                  std::string_view user);
  /// `user` names the work in the warning.
  void watch(Timeline::Id task, const Allocation& allocation, std::uint64_t offset,
             std::uint64_t bytes, bool is_written, std::string_view user);

  bool enabled_;
  Client& client_;
  AddressSpace& memory_;
  std::map<Timeline::Id, std::vector<Timeline::Id>> predecessors_;  ///< For each pending task.
  std::vector<PendingRange> pending_;
  std::vector<WatchedRange> published_;
  std::vector<Snapshot> snapshots_;
};

}  // namespace hgemmsim::cuda
