#pragma once

#include <string>
#include <string_view>

namespace hgemmsim::lab {

/// Answers one request of the lab's page. Both are JSON, as docs/lab.md describes them. A failure
/// is an answer with the key "error". The WebAssembly module and the native program give the same
/// text, since only a request to compile may use the CUDA Toolkit.
std::string answer(std::string_view request);

}  // namespace hgemmsim::lab
