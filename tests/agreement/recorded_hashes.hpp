#pragma once

#include <filesystem>
#include <map>
#include <sstream>
#include <string>

#include "sim/base/platform/files.hpp"
#include "sim/workload/buffers.hpp"

namespace hgemmsim {

/// The kernels and hashes of a file that was recorded on a real GPU.
inline std::map<std::string, std::string> recorded_hashes(const std::filesystem::path& file) {
  std::istringstream lines(read_text_file(file));
  std::string header;
  std::getline(lines, header);
  std::map<std::string, std::string> hashes;
  for (std::string kernel; header.starts_with("version 1 ") && lines >> kernel;) {
    lines >> hashes[kernel];
  }
  return hashes;
}

inline std::string short_hash(const Buffer& buffer) { return buffer.hash().substr(0, 16); }

}  // namespace hgemmsim
