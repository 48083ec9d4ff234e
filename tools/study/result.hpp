#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hgemmsim::study {

enum class Status : std::uint8_t { ok, refused, faulted, wrong_result, timed_out, crashed };
constexpr std::array<std::string_view, 6> kStatusNames = {"ok",           "refused",   "faulted",
                                                          "wrong_result", "timed_out", "crashed"};

/// The outcome of simulating one point.
struct Result {
  Status status = Status::ok;
  std::string reason;  ///< Why the point failed; empty if it is ok.
  /// The JSON report on one line, without `host` and `counter_definitions`. Empty if the launch did
  /// not finish.
  std::string report;
  double cpu_seconds = 0;
  bool replayed = false;  ///< Another point's trace was replayed instead of executing.
  /// Warnings about the kernel, such as the compiler's. The parent process logs each one once.
  std::vector<std::string> warnings;

  bool ok() const { return status == Status::ok; }
  /// If the point failed, throws the error that `hgemmsim run` would have thrown.
  void require_ok() const;
};

/// A line of JSON with the keys `status`, `reason`, `warnings`, `report` and `host`.
std::string result_line(const Result& result);
/// Parses a line that has the keys of result_line(). None if the line is damaged.
std::optional<Result> parse_result(std::string_view line);

/// The values of a JSON report, by paths such as "counters.l2_sectors".
class Figures {
 public:
  using Section = std::vector<std::pair<std::string, double>>;

  /// An empty report has no figures.
  explicit Figures(std::string_view report);

  std::optional<double> number(std::string_view path) const;
  /// The value at `path` as text; empty if absent. The items of a list are joined by ", ".
  std::string text(std::string_view path) const;
  /// The numbers right under a path, in the report's order.
  Section section(std::string_view path) const;
  std::vector<std::string> paths() const;

  /// The unit with the largest busy share.
  std::pair<std::string, double> busiest_unit() const;
  /// The reason for which warps waited longest.
  std::string top_stall() const;
  /// "1024x1024x1024", or every parameter if the workload has no M, N and K.
  std::string shape() const;
  /// The floating-point operations of the GEMM; 0 if the workload is not a GEMM.
  double operations() const;

 private:
  struct Entry {
    std::string path, text;
    std::optional<double> number;
  };

  const Entry* find(std::string_view path) const;

  std::vector<Entry> entries_;
};

}  // namespace hgemmsim::study
