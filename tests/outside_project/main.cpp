#include <hgemmsim/hgemmsim.hpp>
#include <iostream>

int main() try {
  hgemmsim::Request request;
  request.input = "wmma-staged";
  request.params = {"M=256", "N=256", "K=128"};
  for (const std::string banks : {"16", "32"}) {
    request.settings = {"shared.banks=" + banks};
    const hgemmsim::Simulation run = hgemmsim::simulate(request);
    std::cout << banks << " banks: " << run.cycles << " cycles, "
              << run.counters.at("shared_wavefronts") << " wavefronts\n";
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
