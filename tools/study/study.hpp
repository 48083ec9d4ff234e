#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "sim/base/error.hpp"
#include "tools/study/point.hpp"

// What a sweep is asked to do, from flags or from a file. Each function throws InputError.
namespace hgemmsim::study {

/// `name` is `kernel`, `shape`, `gpu`, `isa`, `caches`, `flags` or `simulation`; else a hardware
/// key if it has a dot, and a parameter of the workload if it has none.
struct Assignment {
  std::string name, value;
};

/// One value on an axis of the sweep.
struct Level {
  std::string label;
  std::vector<Assignment> assignments;
};

struct Axis {
  std::string name;
  Location where;
  std::vector<Level> levels;
};

struct Study {
  std::string description;
  Point base;                          ///< The settings that no axis changes.
  std::vector<Axis> axes;              ///< The grid is their product; the last axis varies fastest.
  std::uint64_t sample = 0, seed = 1;  ///< Run this many random points of the grid; 0 for all.
  std::string cost;                    ///< A sum of products of hardware keys and numbers.
  std::string max_area;  ///< In mm2, or as a multiple such as "1.1x". Empty: no limit.
  std::string total,
      total_over = "shape";  ///< A column to add up, and the axis to add it up along.
  std::vector<std::string> objectives, columns;
  std::vector<std::filesystem::path> files;  ///< The files that the study was read from.

  /// Adds the axis, or replaces the one with its name.
  void vary(Axis axis);
};

enum class Role : std::uint8_t {
  problem,   ///< What is computed: the shape, and the state of the caches.
  hardware,  ///< The GPU and its keys.
  code,      ///< The kernel, its parameters and how it is compiled.
};
Role role_of(const Assignment& assignment);
bool is_workload_param(const Assignment& assignment);
void apply(const Assignment& assignment, Point& point);

/// An axis on which `names`, joined by '+', all take each value. A value may be a range: FROM..TO,
/// FROM..TO+STEP or FROM..TO*FACTOR, with a unit after it.
Axis make_axis(const std::string& names, const std::vector<std::string>& values,
               const Location& where);
/// Parses an axis from NAMES=A,B,C. `option` names the flag in error messages.
Axis parse_axis(const std::string& text, const std::string& option);

/// The shapes in a CSV file, as docs/sweeps.md describes it.
Axis read_shape_list(const std::filesystem::path& file);

/// Whether this is a YAML file, and not a workload.
bool is_study_file(const std::string& name);
Study read_study(const std::filesystem::path& file);

}  // namespace hgemmsim::study
