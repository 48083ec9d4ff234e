#include "sim/workload/toolkit/process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <spdlog/spdlog.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "sim/base/error.hpp"
#include "sim/base/files.hpp"

namespace hgemmsim {

ProcessResult run_process(const std::vector<std::string>& command) {
  spdlog::debug("running {}", fmt::join(command, " "));
  const ScratchFolder scratch;
  const std::filesystem::path output = scratch.path() / "output";
  const std::filesystem::path errors = scratch.path() / "errors";
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, output.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, errors.c_str(), O_WRONLY | O_CREAT, 0600);
  pid_t child = 0;
  const int error = posix_spawn(&child, words[0], &files, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0)
    throw InputError({command[0]}, fmt::format("cannot start it: {}", std::strerror(error)));

  int status = -1;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return {status == 0, read_file(output), read_file(errors)};
}

}  // namespace hgemmsim
