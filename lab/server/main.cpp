// The server behind `hgemmsim lab`, which starts it as
//   hgemmsim-lab-server SITE PORT HGEMMSIM SECONDS
// It serves the static site on the loopback interface. Unless HGEMMSIM is empty, it also has that
// program compile the CUDA source that its own page sends. It simulates nothing.
#include <fmt/format.h>
#include <httplib.h>
#include <sys/resource.h>

#include <chrono>
#include <mutex>
#include <nlohmann/json.hpp>
#include <random>
#include <thread>

#include "sim/base/platform/child_process.hpp"
#include "sim/base/platform/files.hpp"

namespace hgemmsim {
namespace {

constexpr const char* kLoopback = "127.0.0.1";
constexpr std::size_t kMaxRequestBytes = 2 << 20;
constexpr rlim_t kMaxMemoryBytes = rlim_t{8} << 30;
constexpr rlim_t kMaxFileBytes = 256 << 20;

void refuse(httplib::Response& response, int status, const std::string& cause) {
  response.status = status;
  response.set_content(nlohmann::json{{"error", cause}}.dump(), "application/json");
}

std::string random_key() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

class LabServer {
 public:
  LabServer(const std::string& site, std::string program, int seconds)
      : program_(std::move(program)), seconds_(seconds) {
    server_.set_mount_point("/", site);
    server_.set_payload_max_length(kMaxRequestBytes);
    // The body of a refused request is not read, so its connection cannot be used again.
    server_.set_keep_alive_max_count(1);
    server_.set_default_headers({{"X-Content-Type-Options", "nosniff"},
                                 {"X-Frame-Options", "DENY"},
                                 {"Cache-Control", "no-cache"}});
    // The library's default, SO_REUSEPORT, would let a second server share the port unnoticed.
    server_.set_socket_options([](socket_t socket) {
      const int on = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    });
    server_.set_pre_routing_handler([this](const auto& request, auto& response) {
      using Outcome = httplib::Server::HandlerResponse;
      return admit(request, response) ? Outcome::Unhandled : Outcome::Handled;
    });
    server_.Post("/compile", [this](const httplib::Request& request, httplib::Response& response) {
      compile(request.body, response);
    });
  }

  bool serve(int port) {
    port_ = port == 0 ? server_.bind_to_any_port(kLoopback) : port;
    if (port_ < 0 || (port != 0 && !server_.bind_to_port(kLoopback, port))) {
      fmt::print(stderr, "hgemmsim: error: --port: cannot listen on {}:{}; try another, or 0\n",
                 kLoopback, port);
      return false;
    }
    fmt::print("The lab is at http://{}:{}/{}\n{} Ctrl-C stops it.\n", kLoopback, port_,
               program_.empty() ? "" : "?key=" + key_,
               program_.empty() ? "nvcc was not found, so CUDA cannot be edited."
                                : "The key lets that page compile CUDA, so keep it to yourself.");
    std::fflush(stdout);
    return server_.listen_after_bind();
  }

 private:
  /// The Host header stops a site whose name was pointed at this computer, the Origin header any
  /// other site, and the key the other users of this computer.
  bool admit(const httplib::Request& request, httplib::Response& response) const {
    const std::string host = request.get_header_value("Host");
    if (host != fmt::format("{}:{}", kLoopback, port_) &&
        host != fmt::format("localhost:{}", port_)) {
      refuse(response, 403, "this server answers only to its own address");
      return false;
    }
    if (request.method == "GET" || request.method == "HEAD") return true;
    if (program_.empty() || request.get_header_value("Origin") != "http://" + host ||
        request.get_header_value("X-Lab-Key") != key_) {
      refuse(response, 403, "only the page at the address that 'hgemmsim lab' printed may compile");
    } else if (request.has_header("Transfer-Encoding") || request.has_header("Content-Encoding") ||
               !request.has_header("Content-Length")) {
      refuse(response, 411, "a request must state its length, and not be compressed");
    } else {
      return true;
    }
    return false;
  }

  void compile(const std::string& experiment, httplib::Response& response) {
    if (!nlohmann::json::accept(experiment))
      return refuse(response, 400, "the request is not JSON");
    const std::scoped_lock one_at_a_time(compiling_);
    const ScratchFolder scratch;
    const std::filesystem::path request = scratch.path() / "request.json";
    const std::filesystem::path answer = scratch.path() / "answer.json";
    write_file(request, R"({"ask": "compile", "experiment": )" + experiment + "}");
    ChildProcess compiler({.program = program_,
                           .arguments = {program_, "lab", "--answer", request},
                           .input = "/dev/null",
                           .output = answer});
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(seconds_);
    while (!compiler.has_ended()) {
      if (std::chrono::steady_clock::now() > deadline)
        return refuse(response, 503, fmt::format("the compiler was stopped after {} s", seconds_));
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    if (!compiler.wait().succeeded()) return refuse(response, 500, "the compiler failed to answer");
    response.set_content(read_file(answer), "application/json");
  }

  std::string program_;
  int seconds_;
  int port_ = 0;
  std::string key_ = random_key();
  std::mutex compiling_;
  httplib::Server server_;
};

/// The compiler inherits the limit.
void lower_limit(int resource, rlim_t most) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit.rlim_cur = std::min(limit.rlim_cur, most);
  setrlimit(resource, &limit);
}

}  // namespace
}  // namespace hgemmsim

int main(int argc, char** argv) try {
  if (argc != 5) throw std::runtime_error("'hgemmsim lab' starts this program");
  hgemmsim::lower_limit(RLIMIT_DATA, hgemmsim::kMaxMemoryBytes);
  hgemmsim::lower_limit(RLIMIT_FSIZE, hgemmsim::kMaxFileBytes);
  return hgemmsim::LabServer(argv[1], argv[3], std::stoi(argv[4])).serve(std::stoi(argv[2])) ? 0
                                                                                             : 2;
} catch (const std::exception& error) {
  std::fprintf(stderr, "hgemmsim: error: %s\n", error.what());
  return 2;
}
