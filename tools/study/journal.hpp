#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "tools/study/result.hpp"

namespace hgemmsim::study {

/// Of the lines of both kinds of file.
constexpr int kRowVersion = 1;

/// The points that went well, by their ids, from a journal or the JSON Lines of a sweep. A file
/// that is not there has none, and a line that was cut short is left out.
std::map<std::string, Result> read_finished_points(const std::filesystem::path& file);

/// A file that takes each result as it comes, so that a sweep which is killed loses none. It is
/// only ever added to. Every failure throws InputError, as does a second sweep on the same file.
class Journal {
 public:
  explicit Journal(std::filesystem::path file);
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;
  ~Journal();

  /// Returns once the result is on the disk.
  void add(const std::string& id, const Result& result);
  /// For when the sweep's outputs are safely written.
  void remove();

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path file_;
  int descriptor_;
};

}  // namespace hgemmsim::study
