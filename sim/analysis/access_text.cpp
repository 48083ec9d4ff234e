#include "sim/analysis/access_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "sim/analysis/words.hpp"
#include "sim/config/gpu_config.hpp"

namespace hgemmsim::analysis {
namespace {

std::string bank_grid(const WarpAccess& access, int banks, Pen pen) {
  std::map<int, std::vector<LaneMask>> rows;
  std::map<int, bool> is_extra;
  for (const BankVisit& visit : schedule_banks(access, banks)) {
    rows.try_emplace(visit.wavefront, banks).first->second[visit.bank] |= 1U << visit.lane;
    is_extra[visit.wavefront] = visit.extra;
  }
  std::string head = "bank";
  for (int bank = 0; bank < banks; ++bank) head += fmt::format("{:>3}", bank % 100);
  std::string text = pen(Ink::bold, head) + "\n";
  bool broadcasts = false;
  for (const auto& [wavefront, cells] : rows) {
    const Ink ink = is_extra[wavefront] ? Ink::red : Ink::green;
    text += pen(Ink::bold, fmt::format("{:>3}", wavefront + 1)) +
            pen(ink, is_extra[wavefront] ? "!" : " ");
    for (const LaneMask lanes : cells) {
      const bool several = std::popcount(lanes) > 1;
      broadcasts |= several;
      text += lanes == 0 ? pen(Ink::faint, "  ·")
                         : pen(ink, fmt::format("{:>3}", fmt::format("{}{}", several ? "*" : "",
                                                                     std::countr_zero(lanes))));
    }
    text += "\n";
  }
  std::string key =
      "Each row is a wavefront: one cycle of the banks. It shows the lane that each bank serves.";
  if (cost_of(access, banks).excess() > 0)
    key += " ! marks those that only a conflict made necessary.";
  if (broadcasts) key += " * marks a word that goes to later lanes too, at no cost.";
  return text + "\n" + pen(Ink::faint, paragraph(key));
}

std::string bank_picture(const std::string& subject, const WarpAccess& access, int banks, Pen pen) {
  const Cost cost = cost_of(access, banks);
  const std::string verdict =
      cost.excess() == 0
          ? pen(Ink::green, "no conflict")
          : pen(Ink::red, fmt::format("{:.3g}-way conflict", share(cost.actual, cost.ideal)));
  const int group =
      timing::lanes_in_group(access.addresses, access.lanes, access.bytes, access.rule, banks);
  std::string text =
      fmt::format("{}: {}, {} ideal, {} extra: {}\n", subject, counted(cost.actual, "wavefront"),
                  cost.ideal, cost.excess(), verdict);
  if (group < kWarpSize)
    text += fmt::format("Lanes go in groups of {}; only those of one group can collide.\n", group);
  if (cost.excess() > 0)
    text += paragraph(fmt::format("At worst, {}.", collision_text(access, banks)));
  return text + "\n" + bank_grid(access, banks, pen);
}

constexpr int kCellBytes = 2;

/// Draws a cache line, with a cell for every two bytes.
std::string line_cells(std::uint64_t wanted, Pen pen) {
  constexpr int kSectorCells = kSectorBytes / kCellBytes;
  std::string text;
  for (int cell = 0; cell < kLineBytes / kCellBytes; ++cell) {
    if (cell % kSectorCells == 0) text += ' ';
    const bool moved = (wanted >> (cell - cell % kSectorCells) & ((1U << kSectorCells) - 1)) != 0;
    if ((wanted >> cell & 1) != 0) {
      text += pen(Ink::green, "█");
    } else {
      text += moved ? pen(Ink::red, "░") : pen(Ink::faint, "·");
    }
  }
  return text;
}

std::string sector_picture(const std::string& subject, const WarpAccess& access, Pen pen) {
  struct Line {
    std::uint64_t wanted = 0;
    LaneMask lanes = 0;
  };
  std::map<std::uint64_t, Line> lines;
  for_each_bit(access.lanes, [&](int lane) {
    Line& line = lines[access.addresses[lane] / kLineBytes];
    line.lanes |= 1U << lane;
    line.wanted |= ((std::uint64_t{1} << divide_up(access.bytes, kCellBytes)) - 1)
                   << access.addresses[lane] % kLineBytes / kCellBytes;
  });
  const Cost cost = cost_of(access, 0);
  const std::uint64_t moved = cost.actual * kSectorBytes;
  std::string text = fmt::format(
      "{}: {} in {}, {} ideal: {}\n{} of the {} bytes that move are wanted ({}).\n\n", subject,
      counted(cost.actual, "sector"), counted(lines.size(), "line"), cost.ideal,
      cost.excess() == 0 ? pen(Ink::green, "coalesced")
                         : pen(Ink::red, fmt::format("{} extra", cost.excess())),
      useful_bytes(access), moved, percent(share(useful_bytes(access), moved)));
  text += pen(Ink::bold, fmt::format("{:>10} {:<17}{:<17}{:<17}{:<17} lanes", "offset", "sector 0",
                                     "sector 1", "sector 2", "sector 3")) +
          "\n";
  for (const auto& [index, line] : lines)
    text += fmt::format("{:>10}{}  {}\n", (index - lines.begin()->first) * kLineBytes,
                        line_cells(line.wanted, pen), lane_ranges(line.lanes));
  return text + "\n" +
         pen(Ink::faint,
             paragraph("Each row is a line of 128 bytes, and each cell two bytes: █ is wanted, ░ "
                       "moves only because its sector does, and · stays where it is."));
}

}  // namespace

std::string collision_text(const WarpAccess& access, int banks) {
  WarpAccess colliding = access;
  colliding.lanes = wavefronts_of(access, banks).colliding;
  const std::uint64_t stride = lane_stride(colliding);
  const int bank = access.addresses[std::countr_zero(colliding.lanes)] / kWordBytes % banks;
  if (stride == 0)
    return fmt::format("lanes {} take turns at one address", lane_ranges(colliding.lanes));
  return fmt::format("lanes {} are {} bytes apart and meet in bank {}",
                     lane_ranges(colliding.lanes), stride, bank);
}

std::string access_picture(const std::string& name, const WarpAccess& access,
                           std::span<const Layout> layouts, int banks, Pen pen) {
  const std::string subject =
      pen(Ink::bold, fmt::format("A {} of {} a lane", name, counted(access.bytes, "byte")));
  if (access.space != Space::shared) return sector_picture(subject, access, pen);
  std::string text = bank_picture(subject, access, banks, pen);
  if (!layouts.empty()) text += "\n";
  for (const Layout& layout : layouts)
    text += hanging_row(pen(Ink::green, "→"), layout.advice(), 2, kProseWidth);
  return text;
}

}  // namespace hgemmsim::analysis
