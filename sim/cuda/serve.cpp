#include "sim/cuda/serve.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <spdlog/spdlog.h>
#include <sys/un.h>
#include <sys/wait.h>

#include <csignal>
#include <list>

#include "sim/base/platform/child_process.hpp"
#include "sim/base/platform/environment.hpp"
#include "sim/base/platform/files.hpp"
#include "sim/cuda/calls/call.hpp"
#include "sim/cuda/executable.hpp"

namespace hgemmsim::cuda {
namespace {

/// Gives the socket a free name in the abstract namespace, which leaves no file behind.
std::string listen_on(const Descriptor& socket) {
  sockaddr_un address{.sun_family = AF_UNIX};
  auto* const general = reinterpret_cast<sockaddr*>(&address);
  socklen_t length = sizeof address;
  if (bind(socket.number(), general, sizeof address.sun_family) != 0 ||
      getsockname(socket.number(), general, &length) != 0 ||
      listen(socket.number(), SOMAXCONN) != 0)
    throw InputError(fmt::format("cannot listen for the program: {}", std::strerror(errno)));
  return {&address.sun_path[1], length - offsetof(sockaddr_un, sun_path) - 1};
}

/// This process's, with each setting put in front of what its variable holds, or in its place.
std::vector<std::string> environment_with(const std::map<std::string, std::string>& settings) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!settings.contains(std::string(*entry, std::strcspn(*entry, "="))))
      entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : settings) {
    const std::string_view old = name == kSocketVariable ? "" : environment_value(name.c_str());
    entries.push_back(fmt::format("{}={}{}{}", name, value, old.empty() ? "" : ":", old));
  }
  return entries;
}

/// As a shell gives it.
int exit_status(int wait_status) {
  if (!WIFSIGNALED(wait_status)) return WEXITSTATUS(wait_status);
  spdlog::error("the program was ended by signal {} ({})", WTERMSIG(wait_status),
                strsignal(WTERMSIG(wait_status)));
  return 128 + WTERMSIG(wait_status);
}

/// Returns false if the process has ended.
bool answer_call(Context& context) {
  const std::optional<CallMessage> message = context.client.receive_call();
  if (!message) return false;
  try {
    const Word result = perform_call(context, *message);
    context.hazards.publish();
    context.client.finish_call(result);
  } catch (const Disconnected&) {
    return false;
  }
  return true;
}

void serve(const Descriptor& listener, ChildProcess& child, const ExecOptions& options,
           Journal& journal) {
  constexpr int kMillisecondsBetweenLooks = 5;
  std::list<Context> contexts;
  while (!contexts.empty() || !child.has_ended()) {
    std::vector<pollfd> sockets = {{listener.number(), POLLIN}};
    for (const Context& context : contexts) sockets.push_back({context.client.socket(), POLLIN});
    if (poll(sockets.data(), sockets.size(), contexts.empty() ? kMillisecondsBetweenLooks : -1) <=
        0)
      continue;
    auto socket = sockets.begin();
    contexts.remove_if([&](Context& context) {
      if ((++socket)->revents == 0 || answer_call(context)) return false;
      journal.processes.push_back(context.streams.conclude());
      return true;
    });
    if (sockets[0].revents == 0) continue;
    contexts.emplace_back(options, journal,
                          accept4(listener.number(), nullptr, nullptr, SOCK_CLOEXEC));
    // An abstract socket has no permissions of its own.
    if (contexts.back().client.peer().uid != geteuid()) contexts.pop_back();
  }
}

}  // namespace

Journal serve_program(const std::filesystem::path& program, std::vector<std::string> words,
                      const ExecOptions& options) {
  const Linkage linkage = read_linkage(program);
  require_servable(linkage, words[0]);
  const Descriptor listener(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "open a socket");
  std::map<std::string, std::string> settings = {{kSocketVariable, listen_on(listener)},
                                                 {"LD_LIBRARY_PATH", shim_folder()}};
  // LD_PRELOAD cannot hold a space, which the folder's own path may have.
  std::optional<ScratchFolder> links;
  if (linkage.has_fixed_search_path) {
    const std::filesystem::path folder = links.emplace().path() / "cuda";
    std::filesystem::create_directory_symlink(shim_folder(), folder);
    settings["LD_PRELOAD"] = fmt::format("{0}/libcuda.so.1:{0}/libcudart.so.13", folder.string());
  }
  Journal journal;
  ChildProcess child({program, std::move(words), environment_with(settings)});
  serve(listener, child, options, journal);
  journal.exit_status = exit_status(child.wait());
  return journal;
}

}  // namespace hgemmsim::cuda
