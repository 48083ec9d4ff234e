#include "sim/trace/async_groups.hpp"

#include <algorithm>
#include <optional>

#include "sim/base/lanes.hpp"

namespace hgemmsim {
namespace {

std::optional<AsyncKind> kind_committed_by(const Instruction& instruction) {
  if (instruction.opcode == Opcode::cp_async_commit) return AsyncKind::copies;
  if (instruction.opcode == Opcode::cp_bulk_commit) return AsyncKind::bulk_stores;
  if (instruction.opcode == Opcode::wgmma_commit || instruction.modifiers.commits)
    return AsyncKind::wgmma;
  return std::nullopt;
}

}  // namespace

bool commits_or_awaits_group(const Instruction& instruction) {
  return kind_committed_by(instruction) || instruction.opcode == Opcode::wait_counter ||
         instruction.opcode == Opcode::cp_bulk_wait || instruction.opcode == Opcode::wgmma_wait;
}

void AsyncGroups::await(Group group) {
  std::uint32_t& awaited = awaited_[static_cast<int>(group.first)];
  awaited = std::max(awaited, group.second);
}

void AsyncGroups::await_scoreboard(std::uint64_t scoreboard, std::uint64_t left) {
  if (scoreboard >= held_.size() || held_[scoreboard].size() <= left) return;
  std::vector<Group>& held = held_[scoreboard];
  const auto end = held.end() - static_cast<std::ptrdiff_t>(left);
  std::for_each(held.begin(), end, [&](Group group) { await(group); });
  held.erase(held.begin(), end);
}

void AsyncGroups::follow_waits(const Instruction& instruction, bool enabled) {
  for_each_bit(unsigned{instruction.control.wait_mask},
               [&](int scoreboard) { await_scoreboard(scoreboard, 0); });
  if (!enabled) return;
  const auto await_by_count = [&](AsyncKind kind) {
    const std::uint32_t committed = open(kind) - 1;
    await({kind, committed - std::min<std::uint64_t>(committed, instruction.sources.at(0).value)});
  };
  if (instruction.opcode == Opcode::wait_counter)
    await_scoreboard(instruction.sources.at(0).value, instruction.sources.at(1).value);
  if (instruction.opcode == Opcode::cp_bulk_wait) await_by_count(AsyncKind::bulk_stores);
  if (instruction.opcode == Opcode::wgmma_wait) await_by_count(AsyncKind::wgmma);
}

void AsyncGroups::follow_commit(const Instruction& instruction) {
  const std::optional<AsyncKind> kind = kind_committed_by(instruction);
  if (!kind) return;
  const Group group{*kind, ++committed_[static_cast<int>(*kind)]};
  const auto hold = [&](std::uint8_t scoreboard) {
    if (scoreboard < held_.size()) held_[scoreboard].push_back(group);
  };
  if (kind != AsyncKind::wgmma) hold(instruction.control.write_counter);
  if (kind == AsyncKind::bulk_stores) hold(instruction.control.read_counter);
}

}  // namespace hgemmsim
