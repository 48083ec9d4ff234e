#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "sim/base/platform/files.hpp"
#include "sim/workload/workload.hpp"
#include "tests/scoped_variable.hpp"

namespace hgemmsim {

/// Matches a callable that throws an InputError whose message holds `text`.
inline auto refuses_with(const std::string& text) {
  return testing::ThrowsMessage<InputError>(testing::HasSubstr(text));
}

/// A scratch folder for workload files, with an empty k.cu.
class WorkloadFolder : public testing::Test {
 protected:
  static constexpr int kSmCount = 132;
  static constexpr const char* kLaunch = "source: k.cu\ngrid: 1\nblock: 32\n";

  WorkloadFolder() { write("k.cu", ""); }

  std::filesystem::path path(const std::string& name) const { return folder_.path() / name; }
  void write(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories(path(name).parent_path());
    write_file(path(name), text);
  }
  Workload load(const std::string& text, const std::vector<std::string>& overrides = {}) const {
    write("w.yaml", text);
    return load_workload(path("w.yaml"), overrides, kSmCount);
  }
  /// A workload of one warp, whose line 4 is the first of `text`.
  Workload load_launch(const std::string& text,
                       const std::vector<std::string>& overrides = {}) const {
    return load(kLaunch + text, overrides);
  }

 private:
  ScratchFolder folder_;
};

}  // namespace hgemmsim
