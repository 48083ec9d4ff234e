#include "tools/study/difference.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "sim/base/platform/files.hpp"
#include "sim/base/table.hpp"
#include "sim/base/text.hpp"
#include "sim/report/figures.hpp"
#include "sim/report/trust_report.hpp"
#include "tools/study/json.hpp"

namespace hgemmsim::study {
namespace {

constexpr std::size_t kMaxChangesShown = 8;

double figure(const Figures& figures, std::string_view path) {
  return figures.number(path).value_or(0);
}

double active_us(const Figures& figures) {
  return share(figure(figures, "active_cycles"), figure(figures, "sm_clock_mhz"));
}

double total_of(const Figures::Section& section) {
  double total = 0;
  for (const auto& [_, value] : section) total += value;
  return total;
}

/// The change in every figure that either run has in this report section.
std::vector<Change> section_changes(const Figures& first, const Figures& second,
                                    const std::string& path) {
  std::vector<Change> changes;
  for (const auto& [name, value] : first.section(path)) changes.push_back({name, value});
  for (const auto& [name, value] : second.section(path)) {
    auto same = std::ranges::find(changes, name, &Change::name);
    if (same == changes.end()) same = changes.insert(same, {name});
    same->second = value;
  }
  std::erase_if(changes, [](const Change& next) { return next.first == 0 && next.second == 0; });
  return changes;
}

double speedup_of(const SideBySide& pair) {
  return share(figure(pair.first.figures, "time_us"), figure(pair.second.figures, "time_us"));
}

bool do_the_same_work(const SideBySide& pair) {
  const double first = pair.first.figures.operations();
  return std::abs(first - pair.second.figures.operations()) <= 1e-6 * first;
}

std::string ratio_text(const Change& change) {
  if (change.first == change.second) return "";
  return change.first == 0 ? "new" : fmt::format("{:+.1f}%", 100 * change.amount() / change.first);
}

std::string verdict(const SideBySide& pair, const std::vector<Change>& causes) {
  const Figures& first = pair.first.figures;
  const Figures& second = pair.second.figures;
  const double speedup = speedup_of(pair);
  const double lost = figure(second, "time_us") - figure(first, "time_us");
  std::string text = lost == 0  ? "B takes the same time as A."
                     : lost < 0 ? fmt::format("B is {:.3f} times as fast as A.", speedup)
                                : fmt::format("B takes {:.3f} times as long as A.", 1 / speedup);
  if (!do_the_same_work(pair)) text += " They do different amounts of work, so see TFLOP/s.";
  const auto main =
      std::ranges::find_if(causes, [&](auto& one) { return one.amount() * lost > 0; });
  if (main != causes.end()) {
    text += fmt::format(" It {} {}, and {} {} by {}.", lost < 0 ? "saves" : "loses",
                        duration(std::abs(lost)), main->name, lost < 0 ? "falls" : "rises",
                        duration(std::abs(main->amount())));
  }
  const auto [unit_a, busy_a] = first.busiest_unit();
  const auto [unit_b, busy_b] = second.busiest_unit();
  text += fmt::format(" The busiest unit is {} ({}) in A, and {} ({}) in B.", unit_a,
                      percent(busy_a), unit_b, percent(busy_b));
  if (const std::string note = idle_sms_note(second); !note.empty()) text += " In B, " + note;
  std::string wrapped = hanging_row("", text, 1, 100);
  for (std::size_t at = 0; at < wrapped.size(); at = wrapped.find('\n', at) + 1)
    wrapped.erase(at, 1);
  return wrapped;
}

std::string headline_table(const SideBySide& pair) {
  constexpr std::array<std::pair<const char*, const char*>, 9> kFigures = {{
      {"Time, us", "time_us"},
      {"Sustained time, us", "sustained.time_us"},
      {"Cycles", "cycles"},
      {"SM clock, MHz", "sm_clock_mhz"},
      {"TFLOP/s", "throughput.tflops"},
      {"Energy, uJ (estimate)", "energy.total_uj"},
      {"Warps an SM", "occupancy.achieved_warps_per_sm"},
      {"Waves", "launch.waves"},
      {"L2 hit rate", "memory.l2_hit_rate"},
  }};
  TableRows rows = {{"", "A", "B", "Change"}};
  for (const auto& [title, path] : kFigures) {
    const std::optional<double> a = pair.first.figures.number(path);
    const std::optional<double> b = pair.second.figures.number(path);
    if (!a && !b) continue;
    rows.push_back({title, a ? three_digits(*a) : "-", b ? three_digits(*b) : "-",
                    a && b ? ratio_text({"", *a, *b}) : ""});
  }
  return plain_table(rows, "lrrr");
}

std::string causes_table(std::vector<Change> causes) {
  Change rest{"the rest"};
  const auto size = [](const Change& cause) {
    return std::abs(cause.amount()) + cause.first / 100;
  };
  std::ranges::stable_sort(causes, std::greater{}, size);
  for (; causes.size() > kMaxChangesShown; causes.pop_back()) {
    rest.first += causes.back().first;
    rest.second += causes.back().second;
  }
  if (rest.first + rest.second > 0) causes.push_back(rest);
  TableRows rows = {{"Time by cause, us", "A", "B", "Change"}};
  for (const Change& cause : causes) {
    rows.push_back({cause.name, fmt::format("{:.2f}", cause.first),
                    fmt::format("{:.2f}", cause.second), fmt::format("{:+.2f}", cause.amount())});
  }
  return plain_table(rows, "lrrr");
}

std::vector<Change> unit_changes(const SideBySide& pair) {
  std::vector<Change> units =
      section_changes(pair.first.figures, pair.second.figures, "utilisation");
  std::ranges::stable_sort(units, std::greater{},
                           [](const Change& unit) { return std::max(unit.first, unit.second); });
  return units;
}

std::string units_table(const SideBySide& pair) {
  std::vector<Change> units = unit_changes(pair);
  units.resize(std::min(units.size(), kMaxChangesShown));
  TableRows rows = {{"Unit", "Busy in A", "in B", "Busy us in A", "in B"}};
  for (const auto& [name, a, b] : units) {
    rows.push_back({name, percent(a), percent(b),
                    fmt::format("{:.2f}", a * active_us(pair.first.figures)),
                    fmt::format("{:.2f}", b * active_us(pair.second.figures))});
  }
  return plain_table(rows, "lrrrr");
}

/// The table of changed counters. Cycle counts are omitted, since they only repeat the time.
std::string counters_table(const SideBySide& pair) {
  TableRows rows = {{"Counters that differ by over 2%", "A", "B", "Change"}};
  for (const Change& next : section_changes(pair.first.figures, pair.second.figures, "counters")) {
    if (next.name.ends_with("_slots") || next.name.ends_with("_cycles") ||
        std::abs(next.amount()) <= 0.02 * next.first)
      continue;
    rows.push_back(
        {next.name, with_commas(next.first), with_commas(next.second), ratio_text(next)});
  }
  return rows.size() > 1 ? "\n" + plain_table(rows, "lrrr") : "";
}

std::string keys_table(const std::vector<KeyDifference>& keys) {
  if (keys.size() > 2 * kMaxChangesShown)
    return fmt::format("\n{} keys differ; 'hgemmsim config diff' lists them.\n", keys.size());
  TableRows rows = {{"Keys that differ", "A", "B"}};
  for (const auto& [key, first, second] : keys) rows.push_back({key, first, second});
  return keys.empty() ? "" : "\n" + plain_table(rows, "lll");
}

Json changes_json(const std::vector<Change>& changes) {
  Json json = Json::object();
  for (const Change& change : changes) json[change.name] = {change.first, change.second};
  return json;
}

Json report_of_point(const std::string& file, std::int64_t point) {
  const std::string text = read_text_file(file, std::size_t{1} << 30);
  for (const std::string_view line : split(text, '\n')) {
    if (line.empty()) continue;
    const Json row = Json::parse(line);
    if (row.at("point") != point) continue;
    if (row.contains("report")) return row["report"];
    throw InputError({file}, fmt::format("point {} failed: {}", point, row.value("reason", "")));
  }
  throw InputError({file}, fmt::format("it has no point {}", point));
}

}  // namespace

std::vector<Change> time_by_cause(const Figures& first, const Figures& second) {
  std::vector<Change> causes = section_changes(first, second, "warp_stalls");
  const double scale_a = share(active_us(first), total_of(first.section("warp_stalls")));
  const double scale_b = share(active_us(second), total_of(second.section("warp_stalls")));
  for (Change& cause : causes) cause = {cause.name, cause.first * scale_a, cause.second * scale_b};
  causes.push_back({"launch_overhead", figure(first, "time_us") - active_us(first),
                    figure(second, "time_us") - active_us(second)});
  std::ranges::stable_sort(causes, std::greater{},
                           [](const Change& cause) { return std::abs(cause.amount()); });
  return causes;
}

std::string SideBySide::text() const {
  const std::set<std::string> trust = {trust_note_of(first.figures), trust_note_of(second.figures)};
  const std::vector<Change> causes = time_by_cause(first.figures, second.figures);
  return fmt::format("A  {}\nB  {}\n\n{}\n{}\n{}\n{}{}{}", first.title, second.title,
                     verdict(*this, causes), headline_table(*this), causes_table(causes),
                     units_table(*this), counters_table(*this), keys_table(keys)) +
         fmt::format("\n{}", fmt::join(trust, ""));
}

std::string SideBySide::json() const {
  const Figures& a = first.figures;
  const Figures& b = second.figures;
  Json json = {{"format", "hgemmsim comparison of runs"},
               {"format_version", 1},
               {"runs", {first.title, second.title}},
               {"speedup", speedup_of(*this)},
               {"same_work", do_the_same_work(*this)},
               {"time_us", {figure(a, "time_us"), figure(b, "time_us")}},
               {"cycles", {figure(a, "cycles"), figure(b, "cycles")}},
               {"time_us_by_cause", changes_json(time_by_cause(a, b))},
               {"utilisation", changes_json(unit_changes(*this))},
               {"counters", changes_json(section_changes(a, b, "counters"))}};
  for (const auto& [key, from, to] : keys) json["keys"][key] = Json::array({from, to});
  return json_text(json, 2) + "\n";
}

std::optional<Side> read_saved_result(const std::string& name) try {
  const std::string lower = to_lower(name);
  const std::size_t colon = lower.rfind(':');
  const bool is_row = lower.substr(0, colon).ends_with(".jsonl");
  if (!is_row && !lower.ends_with(".json")) return std::nullopt;
  const auto point = parse_integer(lower.substr(colon + 1));
  if (is_row && !point) throw InputError({name}, "name one point of the sweep, as in rows.jsonl:3");
  const Json report =
      is_row ? report_of_point(name.substr(0, colon), *point) : Json::parse(read_text_file(name));
  if (report.value("format", "") != "hgemmsim report" || report.at("format_version") != 1)
    throw InputError({name}, "this is not a report of version 1 from 'hgemmsim run --json'");
  Figures figures(json_text(report));
  for (const char* path : {"time_us", "active_cycles", "sm_clock_mhz"})
    if (figure(figures, path) <= 0) throw InputError({name}, fmt::format("it lacks {}", path));
  return Side{fmt::format("{} ({})", title_of(figures), name), std::move(figures)};
} catch (const Json::exception& error) {
  const std::string_view message = error.what();
  throw InputError({name}, fmt::format("cannot read it:{}", message.substr(message.find(']') + 1)));
}

std::string idle_sms_note(const Figures& figures) {
  const double used = figure(figures, "launch.waves") * figure(figures, "occupancy.blocks_per_sm");
  if (used >= 0.9) return "";
  return fmt::format("only {:.0f}% of the SMs get a block, and busy shares count all of them.",
                     100 * used);
}

std::string trust_note_of(const Figures& figures) {
  const auto* level = std::ranges::find(kTrustLevelNames, figures.text("trust.level"));
  if (level == kTrustLevelNames.end()) return "";
  return trust_note(figures.text("gpu"), {static_cast<TrustLevel>(level - kTrustLevelNames.begin()),
                                          figures.text("trust.evidence")});
}

std::string title_of(const Figures& figures) {
  const std::string settings = figures.text("settings");
  return fmt::format("{} on {}{}{}, from {}, {}",
                     trim(figures.text("workload") + " " + figures.shape()), figures.text("gpu"),
                     settings.empty() ? "" : " with ", settings,
                     figures.text("isa") == "sass" ? "SASS" : "PTX", figures.text("caches"));
}

}  // namespace hgemmsim::study
