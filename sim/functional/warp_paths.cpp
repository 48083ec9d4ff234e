#include "sim/functional/warp_paths.hpp"

#include <algorithm>

namespace hgemmsim::functional {

void WarpPaths::reset(WarpMask lanes) {
  live_ = lanes;
  parked_.clear();
  joins_.clear();
}

void WarpPaths::begin_join(U32 name, WarpMask lanes) {
  leave_join(name, lanes);
  joins_.push_back({name, lanes});
}

void WarpPaths::leave_join(U32 name, WarpMask lanes) {
  for (Join& join : joins_) {
    if (join.name == name) join.members &= ~lanes | join.suspended;
  }
  std::erase_if(joins_, [&](const Join& join) { return (join.members & live_) == 0; });
}

void WarpPaths::suspend_join(U32 name, WarpMask lanes) {
  for (Join& join : joins_) {
    const WarpMask leaving = join.name == name ? join.present() & lanes : 0;
    join.suspended |= leaving;
    lanes &= ~leaving;
  }
  // Lanes that were in no join must not resume an older one.
  if (lanes != 0) joins_.push_back({name, lanes, lanes});
}

void WarpPaths::resume_join(U32 name, WarpMask lanes) {
  leave_join(name, lanes);
  for (std::size_t i = joins_.size(); i-- > 0;) {
    Join& join = joins_[i];
    const WarpMask returning = join.name == name ? join.suspended & lanes : 0;
    join.suspended &= ~returning;
    lanes &= ~returning;
  }
}

bool WarpPaths::has_join(U32 name, WarpMask lanes) const {
  return std::ranges::any_of(
      joins_, [&](const Join& join) { return join.name == name && (join.members & lanes) != 0; });
}

bool WarpPaths::pass_join(U32 name, WarpMask lanes) {
  const bool waits = std::ranges::any_of(joins_, [&](const Join& join) {
    return join.name == name && (join.present() & lanes) != 0 &&
           (join.members & live_ & ~lanes) != 0;
  });
  if (!waits) leave_join(name, lanes);
  return !waits;
}

void WarpPaths::park(Path path, State state, U32 key) {
  if (path.lanes != 0) parked_.push_back({path, state, key});
}

void WarpPaths::park_last(Path path) {
  if (lanes_in(State::yielded) != 0) return park(path, State::yielded);
  parked_.insert(parked_.begin(), {path, State::ready, 0});
}

void WarpPaths::leave_barrier(U32 barrier) { release(lanes_at_barrier(barrier)); }

Path WarpPaths::first_at_barrier(U32 barrier) const {
  return std::ranges::find_if(parked_,
                              [&](const Parked& parked) {
                                return parked.state == State::at_barrier && parked.key == barrier;
                              })
      ->path;
}

void WarpPaths::describe(Path running, bool named_by_pc, std::vector<LaneGroup>& groups) const {
  const State joining = named_by_pc ? State::join_at_pc : State::join_at_barrier;
  for (const Join& join : joins_) {
    if ((join.members & live_) != 0) groups.push_back({joining, join.name, join.members & live_});
  }
  for (const Parked& parked : parked_)
    groups.push_back({parked.state, parked.path.pc, parked.path.lanes});
  groups.push_back({State::running, running.pc, running.lanes});
}

WarpMask WarpPaths::lanes_in(State state) const {
  WarpMask lanes = 0;
  for (const Parked& parked : parked_) lanes |= parked.state == state ? parked.path.lanes : 0;
  return lanes;
}

WarpMask WarpPaths::lanes_in(State state, U32 key) const {
  WarpMask lanes = 0;
  for (const Parked& parked : parked_) {
    if (parked.state == state && parked.key == key) lanes |= parked.path.lanes;
  }
  return lanes;
}

/// Makes the paths of these lanes the newest ready ones, merging those with the same pc.
void WarpPaths::release(WarpMask lanes) {
  while (lanes != 0) {
    const auto leaves = [&](const Parked& parked) { return (parked.path.lanes & lanes) != 0; };
    Path merged{std::ranges::find_if(parked_, leaves)->path.pc, 0};
    std::erase_if(parked_, [&](const Parked& parked) {
      const bool merges = leaves(parked) && parked.path.pc == merged.pc;
      if (merges) merged.lanes |= parked.path.lanes;
      return merges;
    });
    park(merged, State::ready);
    lanes &= ~merged.lanes;
  }
}

void WarpPaths::release_join(U32 name, WarpMask lanes) {
  leave_join(name, lanes);
  release(lanes);
}

/// Releases the paths whose wait is over. A join does not wait for lanes that have yielded.
void WarpPaths::settle() {
  const WarpMask yielded = lanes_in(State::yielded);
  for (std::size_t i = 0; i < joins_.size();) {
    const auto [name, members, suspended] = joins_[i];
    const WarpMask arrived = lanes_in(State::at_join, name) & members & ~suspended;
    const bool over = arrived != 0 && (members & live_ & ~arrived & ~yielded) == 0;
    if (over) release_join(name, arrived);
    i = over ? 0 : i + 1;
  }
  const WarpMask syncing = lanes_in(State::at_warp_sync);
  const auto synchronised = [&](const Parked& parked) {
    return parked.state == State::at_warp_sync && (parked.key & live_ & ~syncing) == 0;
  };
  for (auto next = std::ranges::find_if(parked_, synchronised); next != parked_.end();
       next = std::ranges::find_if(parked_, synchronised)) {
    release(lanes_in(State::at_warp_sync, next->key));
  }
}

/// Guarantees forward progress when no path can run. The newest path at a join continues alone,
/// since the lanes that it waits for may be waiting for it. Failing that, exits may have completed
/// a block barrier: then one path reissues it, as the warp's arrival.
bool WarpPaths::break_wait() {
  const auto newest =
      std::ranges::find(parked_.rbegin(), parked_.rend(), State::at_join, &Parked::state);
  if (newest != parked_.rend()) {
    release_join(newest->key, lanes_in(State::at_join, newest->key));
    return true;
  }
  if (parked_.empty() || lanes_at_barrier(parked_.back().key) != live_) return false;
  --parked_.back().path.pc;
  parked_.back().state = State::ready;
  return true;
}

Path WarpPaths::take_next() {
  settle();
  do {
    const auto newest =
        std::ranges::find(parked_.rbegin(), parked_.rend(), State::ready, &Parked::state);
    const auto next = newest != parked_.rend()
                          ? std::prev(newest.base())
                          : std::ranges::find(parked_, State::yielded, &Parked::state);
    if (next != parked_.end()) {
      const Path path = next->path;
      parked_.erase(next);
      return path;
    }
  } while (break_wait());
  return {};
}

}  // namespace hgemmsim::functional
