// What the WebAssembly module offers to the lab's worker.
#include "sim/lab/answer.hpp"

/// As lab::answer(). The text stays valid until the next call.
extern "C" const char* answer(const char* request) {
  static std::string response;
  response = hgemmsim::lab::answer(request);
  return response.c_str();
}
