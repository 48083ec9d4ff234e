// A slower or smaller resource never gives a clearly faster run. Each key declares its direction,
// so a new key is tried here with no change to this file.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "sim/base/text.hpp"
#include "sim/config/key_value.hpp"
#include "sim/config/load_config.hpp"
#include "tests/study/key_probes.hpp"
#include "tests/thorough.hpp"

namespace hgemmsim {
namespace {

/// Any change reorders warps and requests, which moves so short a run by several percent.
constexpr double kReorderingShare = 0.1;

/// Settings of the key from fastest to slowest: both ends of its range, and steps between them.
Words fastest_to_slowest(const Key& key) {
  Words values;
  if (const std::optional<double> now = number_in(key)) {
    std::set<double> numbers = {key.minimum, key.maximum};
    for (const double factor : {1.0 / 16, 0.5, 1.0, 2.0, 16.0}) {
      const double number = std::clamp(*now * factor, key.minimum, key.maximum);
      numbers.insert(std::holds_alternative<double*>(key.field) ? number : std::round(number));
    }
    for (const double number : numbers) values.push_back(fmt::format("{}", number));
  } else if (std::holds_alternative<bool*>(key.field)) {
    values = {"false", "true"};
  } else {
    values = {"0x", "0.0625x", "0.5x", "1x"};
  }
  if (key.faster == Faster::larger) std::ranges::reverse(values);
  for (std::string& value : values) value.insert(0, key.name + "=");
  return values;
}

class KeyDirection : public testing::TestWithParam<Probe> {
 protected:
  KeyDirection() {
    std::erase_if(keys, [](const Key& key) { return key.faster == Faster::neither; });
  }

  /// None if the settings break a rule between keys, or if the probe's blocks do not fit.
  std::optional<double> time_us_with(const Words& settings) const try {
    return run_probe(GetParam(), load_gpu("h100", base + settings), gpu.sm.count)
        .report.statistics.time_us;
  } catch (const InputError& error) {
    EXPECT_THAT(error.what(), testing::Not(testing::HasSubstr("the simulator's range")));
    return std::nullopt;
  }

  /// The launch overhead would hide small changes.
  const Words base = kShrunk + Words{"launch.overhead=0"} + GetParam().settings;
  GpuConfig gpu = load_gpu("h100", base);
  std::vector<Key> keys = keys_of(gpu);
};

TEST_P(KeyDirection, HoldsOverEachKeysWholeRange) {
  if (!GetParam().shape.empty() && !thorough())
    GTEST_SKIP() << "a whole kernel runs with HGEMMSIM_THOROUGH=1";
  ASSERT_TRUE(time_us_with({}));
  for (const Key& key : keys) {
    double longest = 0;
    std::string earlier;
    for (const std::string& setting : fastest_to_slowest(key)) {
      const std::optional<double> time = time_us_with({setting});
      if (!time) continue;
      EXPECT_GE(*time, (1 - kReorderingShare) * longest) << setting << " is faster than" << earlier;
      earlier += fmt::format(" {} ({:.3f} µs)", setting, *time);
      longest = std::max(longest, *time);
    }
  }
}

// Costs are products of keys, such as a tensor core's three extents, and overflow only together.
TEST_P(KeyDirection, HoldsAsTheKeysOfASectionBecomeSlowestOneByOne) {
  const double unchanged = time_us_with({}).value();
  std::string section;
  Words slowed;
  double longest = 0;
  for (const Key& key : keys) {
    if (const std::string next(split(key.name, '.').front()); next != section) {
      section = next;
      slowed.clear();
      longest = unchanged;
    }
    std::optional<double> time;
    Words settings = fastest_to_slowest(key);
    for (; !settings.empty() && !time; settings.pop_back()) {
      time = time_us_with(slowed + Words{settings.back()});
      if (time) slowed.push_back(settings.back());
    }
    ASSERT_TRUE(time) << key.name;
    EXPECT_GE(*time, (1 - kReorderingShare) * longest) << fmt::format("{}", fmt::join(slowed, " "));
    longest = std::max(longest, *time);
  }
}

// With one partition, a lone block is as far from its data on any SM. Polling at every cycle keeps
// the end of its wait from jumping by a whole interval. Its one read would meet a refresh or not by
// chance.
INSTANTIATE_TEST_SUITE_P(
    Probes, KeyDirection,
    testing::Values(Probe{study_data("every-pipe.trace")}, Probe{study_data("every-type.trace")},
                    Probe{study_data("lone-lane.trace"),
                          "",
                          {"l2.partitions=1", "mbarrier.poll_interval=1", "dram.refresh_time=0"}},
                    Probe{"persistent", "256x256x64"}, Probe{"mma-pipelined", "128x256x64"}));

}  // namespace
}  // namespace hgemmsim
