#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "tools/study/result.hpp"

namespace hgemmsim::study {

/// The format version of a line, in both a journal and a sweep's JSON Lines output.
constexpr int kRowVersion = 1;

/// The successful points, by id, in a journal or a sweep's JSON Lines output. A missing file has
/// none, and a truncated line is ignored.
std::map<std::string, Result> read_finished_points(const std::filesystem::path& file);

/// An append-only file of results, so that a killed sweep loses none. Every failure throws
/// InputError, as does a second sweep on the same file.
class Journal {
 public:
  explicit Journal(std::filesystem::path file);
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;
  ~Journal();

  /// Returns once the result is on the disk.
  void add(const std::string& id, const Result& result);
  /// Deletes the journal, once the sweep's outputs are safely written.
  void remove();

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path file_;
  int descriptor_;
};

}  // namespace hgemmsim::study
