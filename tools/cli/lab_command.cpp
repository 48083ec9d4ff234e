#include <fmt/format.h>

#include "sim/base/platform/child_process.hpp"
#include "sim/base/platform/environment.hpp"
#include "sim/frontend/toolchain/find_tool.hpp"
#include "sim/lab/answer.hpp"
#include "sim/lab/experiment.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/lab_site.hpp"
#include "tools/cli/run_arguments.hpp"

namespace hgemmsim {

ExitStatus lab_command(CommandLine& line) {
  std::string output;
  std::string request;
  int port = 8642;
  int seconds = 60;
  line.option("output", "DIR", "Write the static site to this folder, and serve nothing", output);
  line.also('o');
  line.integer("port", "The port on 127.0.0.1; 0 takes a free one (default: 8642)", port, 0, 65535);
  line.integer("compile-seconds", "The time that nvcc may take for an edit (default: 60)", seconds,
               1, 3600);
  line.option("answer", "FILE", "Answer the request in this file, as the page's simulator would",
              request);
  line.example("-o public_html/lab");
  line.example("--port 9000");
  if (!line.parse()) return ExitStatus::done;

  if (line.given("answer")) {
    refuse_options(line, {"output", "port", "compile-seconds"}, "it does not go with --answer");
    print_result(lab::answer(read_text_file(request, 32 * lab::kMaxTextBytes)) + "\n");
    return ExitStatus::done;
  }
  if (line.given("output")) {
    refuse_options(line, {"port", "compile-seconds"}, "with --output, nothing is served");
    if (output.empty()) throw InputError({"--output"}, "it needs a folder's name");
    write_lab_site(output);
    print_result(fmt::format("Open {}, or put the folder on any web space.\n",
                             (std::filesystem::path(output) / "index.html").string()));
    return ExitStatus::done;
  }

  // The server is a program of its own, so that no other command loads an HTTP library.
  const std::filesystem::path server = module_folder() / "hgemmsim-lab-server";
  const std::string site = lab_site_folder();
  const std::string compiler = find_tool("nvcc") ? program_file().string() : "";
  const ProcessExit exit = ChildProcess({.program = server,
                                         .arguments = {server, site, std::to_string(port), compiler,
                                                       std::to_string(seconds)}})
                               .wait();
  return exit.code == 0 ? ExitStatus::done : ExitStatus::bad_input;
}

}  // namespace hgemmsim
