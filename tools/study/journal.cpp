#include "tools/study/journal.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>

#include "sim/base/error.hpp"
#include "tools/study/json.hpp"

namespace hgemmsim::study {

std::map<std::string, Result> read_finished_points(const std::filesystem::path& file) {
  std::map<std::string, Result> results;
  if (std::error_code ignored; !is_regular_file(file, ignored)) return results;
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    std::optional<Result> result = parse_result(line);
    if (!result || !result->ok()) continue;
    Json json = Json::parse(line);
    if (json["format_version"] == kRowVersion && json["id"].is_string())
      results[json["id"]] = std::move(*result);
  }
  return results;
}

Journal::Journal(std::filesystem::path file)
    : file_(std::move(file)),
      descriptor_(open(file_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) fail();
  // Some cluster file systems have no locks, which is no reason to stop.
  if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    close(descriptor_);
    throw InputError({file_}, "another sweep is writing it");
  }
}

Journal::~Journal() { close(descriptor_); }

void Journal::add(const std::string& id, const Result& result) {
  Json json = {{"format", "hgemmsim journal"}, {"format_version", kRowVersion}, {"id", id}};
  json.update(Json::parse(result_line(result)));
  // The leading newline separates this record from an earlier one that was cut short.
  const std::string line = "\n" + json_text(json);
  for (std::size_t at = 0; at < line.size();) {
    const ssize_t written = write(descriptor_, line.data() + at, line.size() - at);
    if (written < 0) fail();
    at += written;
  }
  if (fdatasync(descriptor_) != 0 && errno != EINVAL) fail();
}

void Journal::remove() {
  std::error_code ignored;
  std::filesystem::remove(file_, ignored);
}

void Journal::fail() const {
  throw InputError({file_}, fmt::format("cannot write it: {}", std::strerror(errno)));
}

}  // namespace hgemmsim::study
