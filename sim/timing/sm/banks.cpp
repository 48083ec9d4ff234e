#include "sim/timing/sm/banks.hpp"

#include <algorithm>

namespace hgemmsim::timing {
namespace {

constexpr int kBankBytes = 4;
constexpr int kMaxBanks = 256;
constexpr int kMaxLaneWords = 4;

int lane_words(int bytes) { return std::clamp(bytes / kBankBytes, 1, kMaxLaneWords); }

bool pairs_up(WarpAddresses addresses, WarpMask lanes, int distance) {
  bool paired = true;
  for_each_bit(lanes, [&](int lane) {
    const int partner = lane ^ distance;
    paired &= (lanes >> partner & 1) == 0 || addresses[lane] == addresses[partner];
  });
  return paired;
}

struct FullestBank {
  int words = 0;
  WarpMask lanes = 0;
};

FullestBank fullest_bank(WarpAddresses addresses, WarpMask lanes, int words, bool merge,
                         int banks) {
  // The words seen so far, chained by bank. Entry 0 ends a chain.
  struct Seen {
    std::uint64_t word;
    std::uint16_t previous, depth;
  };
  std::array<Seen, 1 + kMaxWarpSize * kMaxLaneWords> seen;
  std::array<std::uint16_t, kMaxBanks> latest;
  std::fill_n(latest.begin(), banks, 0);
  seen[0] = {};
  std::uint16_t count = 0;
  int fullest = 0;
  std::uint64_t fullest_word = 0;
  const bool by_mask = std::has_single_bit<unsigned>(banks);
  const auto bank_of = [&](std::uint64_t word) {
    return by_mask ? word & (banks - 1) : word % banks;
  };
  for_each_bit(lanes, [&](int lane) {
    for (int i = 0; i < words; ++i) {
      const std::uint64_t word = addresses[lane] / kBankBytes + i;
      std::uint16_t& chain = latest[bank_of(word)];
      int at = merge ? chain : 0;
      while (at != 0 && seen[at].word != word) at = seen[at].previous;
      if (at != 0) continue;
      seen[++count] = {word, chain, static_cast<std::uint16_t>(seen[chain].depth + 1)};
      chain = count;
      if (seen[count].depth <= fullest) continue;
      fullest = seen[count].depth;
      fullest_word = word;
    }
  });
  WarpMask colliding = 0;
  for_each_bit(fullest > 1 ? lanes : 0, [&](int lane) {
    for (int i = 0; i < words; ++i)
      colliding |= WarpMask{bank_of(addresses[lane] / kBankBytes + i) == bank_of(fullest_word)}
                   << lane;
  });
  return {fullest, colliding};
}

}  // namespace

int lanes_in_group(WarpAddresses addresses, WarpMask lanes, int bytes, BankAccess access,
                   int banks) {
  const auto warp_lanes = static_cast<int>(addresses.size());
  const int lanes_across = std::max(1, banks / lane_words(bytes));
  const int group = static_cast<int>(std::bit_floor<unsigned>(std::min(warp_lanes, lanes_across)));
  const bool doubles = access == BankAccess::shared_load && group < warp_lanes &&
                       (pairs_up(addresses, lanes, 1) || pairs_up(addresses, lanes, 2));
  return doubles ? 2 * group : group;
}

[[gnu::noinline]] Wavefronts count_wavefronts(WarpAddresses addresses, WarpMask lanes, int bytes,
                                              BankAccess access, int banks) {
  const int words = lane_words(bytes);
  const int group = lanes_in_group(addresses, lanes, bytes, access, banks);
  Wavefronts total;
  int worst = 1;
  for (int first = 0; first < std::ssize(addresses); first += group) {
    const WarpMask members = lanes & first_lanes(group) << first;
    if (members == 0) continue;
    const FullestBank fullest =
        fullest_bank(addresses, members, words, access != BankAccess::unmerged, banks);
    if (fullest.words > worst) total.colliding = fullest.lanes;
    worst = std::max(worst, fullest.words);
    total.actual += fullest.words;
    total.ideal += (words + banks - 1) / banks;
  }
  return total;
}

Wavefronts WavefrontMemo::count(const LaneAddresses& addresses, LaneMask lanes, int bytes,
                                BankAccess access, int banks) {
  const std::uint64_t base = addresses[std::countr_zero(lanes)] / kBankBytes * kBankBytes;
  if (lanes == lanes_) {
    std::uint64_t difference = 0;
    if (lanes == kAllLanes) {
      for (int lane = 0; lane < kWarpSize; ++lane)
        difference |= (addresses[lane] - base) ^ offsets_[lane];
    } else {
      for_each_bit(lanes,
                   [&](int lane) { difference |= (addresses[lane] - base) ^ offsets_[lane]; });
    }
    if (difference == 0) return answer_;
  }
  for (int lane = 0; lane < kWarpSize; ++lane) offsets_[lane] = addresses[lane] - base;
  lanes_ = lanes;
  return answer_ = count_wavefronts(addresses, lanes, bytes, access, banks);
}

}  // namespace hgemmsim::timing
