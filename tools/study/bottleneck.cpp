#include "tools/study/bottleneck.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "sim/base/table.hpp"
#include "sim/base/text.hpp"
#include "sim/config/load_config.hpp"
#include "sim/report/figures.hpp"
#include "tools/study/difference.hpp"
#include "tools/study/json.hpp"

namespace hgemmsim::study {
namespace {

/// Smaller gains are noise: any change reorders a few requests, which moves the time this much.
constexpr double kMinGain = 0.005;

double time_us_of(const Result& result) {
  return Figures(result.report).number("time_us").value_or(0);
}

std::vector<Resource> chosen_resources(const Point& point, const BottleneckOptions& options) {
  const GpuConfig gpu = load_gpu(point.gpu, point.settings);
  std::vector<Resource> named = named_resources(gpu, options.factor);
  std::vector<Resource> keys = single_keys(gpu, options.factor);
  if (options.names.empty()) return options.each_key ? keys : named;
  std::ranges::move(keys, std::back_inserter(named));
  std::vector<std::string> known(named.size());
  std::ranges::transform(named, known.begin(), &Resource::name);
  std::vector<Resource> chosen;
  for (const std::string& name : options.names) {
    const auto found = std::ranges::find(named, to_lower(name), &Resource::name);
    if (found == named.end())
      throw InputError({"--resource"},
                       fmt::format("no resource '{}'{}", name, suggest(name, known)));
    chosen.push_back(*found);
  }
  return chosen;
}

Round try_each(const Point& point, const Result& start, const std::vector<Resource>& resources,
               WorkerPool& pool) {
  Round round{point, start};
  std::vector<Point> points;
  for (const Resource& resource : resources) {
    if (resource.settings.empty()) {
      round.untried.push_back(resource.name);
      continue;
    }
    std::ranges::copy(resource.settings, std::back_inserter(points.emplace_back(point).settings));
    round.trials.push_back({resource, points.back()});
  }
  pool.run(points, [&](std::size_t index, Result result) {
    round.trials[index].speedup = result.ok() ? time_us_of(start) / time_us_of(result) : 0;
    round.trials[index].result = std::move(result);
  });
  std::ranges::stable_sort(round.trials, std::greater{}, &Trial::speedup);
  return round;
}

/// The component of the time that changes most in the same direction as the total.
Change main_cause(const Round& round, const Trial& trial) {
  const std::vector<Change> causes =
      time_by_cause(Figures(round.start.report), Figures(trial.result.report));
  const auto found = std::ranges::find_if(
      causes, [&](const Change& cause) { return (cause.amount() < 0) == (trial.speedup > 1); });
  return found != causes.end() ? *found : Change{};
}

std::string listed(const std::string& title, const std::vector<std::string>& names) {
  if (names.empty()) return "";
  return hanging_row(title, fmt::format("{}", fmt::join(names, ", ")), 14, 100);
}

std::string round_text(const Round& round) {
  TableRows rows = {{"Resource", "Speed-up", "", "Time us", "Main change, us", "Then busiest"}};
  std::vector<std::string> idle;
  std::string failures;
  for (const Trial& trial : round.trials) {
    if (!trial.result.ok()) {
      failures += listed("Not run", {trial.resource.name + ": " + trial.result.reason});
    } else if (std::abs(trial.speedup - 1) < kMinGain) {
      idle.push_back(trial.resource.name);
    } else {
      const Change cause = main_cause(round, trial);
      const auto [unit, busy] = Figures(trial.result.report).busiest_unit();
      const double length = 12 * share(trial.speedup - 1, round.trials[0].speedup - 1);
      rows.push_back({trial.resource.name, fmt::format("{:.3f}", trial.speedup),
                      std::string(std::lround(std::max(0.0, length)), '#'),
                      three_digits(time_us_of(trial.result)),
                      fmt::format("{} {:+.2f}", cause.name, cause.amount()),
                      fmt::format("{} {:.0f}%", unit, 100 * busy)});
    }
  }
  const std::string table = rows.size() > 1 ? plain_table(rows, "lrlrll") : "";
  const std::string notes =
      listed("Under 0.5%", idle) + listed("Cannot grow", round.untried) + failures;
  return table + (table.empty() || notes.empty() ? "" : "\n") + notes;
}

}  // namespace

std::vector<Round> find_bottlenecks(Point point, const BottleneckOptions& options,
                                    WorkerPool& pool) {
  std::vector<Resource> resources = chosen_resources(point, options);
  Result start = pool.run({point}).front();
  start.require_ok();
  std::vector<Round> rounds;
  while (true) {
    const Round& round = rounds.emplace_back(try_each(point, start, resources, pool));
    if (std::ssize(rounds) == options.rounds || round.trials.empty() ||
        round.trials[0].speedup < 1 + kMinGain)
      return rounds;
    point = round.trials[0].point;
    start = round.trials[0].result;
    resources = chosen_resources(point, options);
  }
}

std::string bottleneck_text(const std::vector<Round>& rounds, double factor) {
  const Figures first(rounds[0].start.report);
  std::string text =
      fmt::format("{}: {}\n", title_of(first), duration(time_us_of(rounds[0].start)));
  if (const std::string note = idle_sms_note(first); !note.empty())
    text += "At this size, " + note + "\n";
  if (const double error = first.number("fast.error_percent").value_or(0); error > 0) {
    text += fmt::format("The times are estimates within {:.1f}%, so a smaller gain may be noise\n",
                        error);
  }
  text += fmt::format("With each resource {} times as large or as quick:\n\n{}", factor,
                      round_text(rounds[0]));
  for (std::size_t i = 1; i < rounds.size(); ++i) {
    const double time_us = time_us_of(rounds[i].start);
    text += fmt::format("\nKeeping that {} ({}, {:.3f} times as fast in all):\n\n{}",
                        rounds[i - 1].trials[0].resource.name, duration(time_us),
                        time_us_of(rounds[0].start) / time_us, round_text(rounds[i]));
  }
  return text + "\n" + trust_note_of(first);
}

std::string bottleneck_json(const std::vector<Round>& rounds, double factor) {
  Json json = {{"format", "hgemmsim bottleneck"}, {"format_version", 1}, {"factor", factor}};
  for (const Round& round : rounds) {
    Json trials = Json::array();
    for (const Trial& trial : round.trials) {
      Json entry = {{"resource", trial.resource.name},
                    {"settings", trial.resource.settings},
                    {"command", trial.point.command()}};
      if (trial.result.ok()) {
        entry["speedup"] = trial.speedup;
        entry["time_us"] = time_us_of(trial.result);
        if (trial.speedup != 1) entry["main_cause"] = main_cause(round, trial).name;
      } else {
        entry["reason"] = trial.result.reason;
      }
      trials.push_back(entry);
    }
    json["rounds"].push_back({{"command", round.point.command()},
                              {"time_us", time_us_of(round.start)},
                              {"resources", trials},
                              {"cannot_grow", round.untried}});
  }
  return json_text(json, 2) + "\n";
}

}  // namespace hgemmsim::study
