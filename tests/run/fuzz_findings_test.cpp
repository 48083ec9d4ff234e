#include <gmock/gmock.h>

#include "sim/base/data_folder.hpp"
#include "sim/base/error.hpp"
#include "sim/base/files.hpp"
#include "tests/fuzz/targets.hpp"

namespace hgemmsim {
namespace {

/// Calls `check(target, bytes)` for each file in tests/fuzz/KIND/TARGET. Returns their number.
template <class Check>
int for_each_input(const std::string& kind, Check check) {
  int inputs = 0;
  for (const auto& folder :
       std::filesystem::directory_iterator(data_folder() / "tests/fuzz" / kind)) {
    for (const auto& file : std::filesystem::directory_iterator(folder)) {
      SCOPED_TRACE(file.path());
      check(fuzz_targets().at(folder.path().filename()), read_file(file));
      ++inputs;
    }
  }
  return inputs;
}

TEST(Fuzzing, StartsFromInputsThatAreRead) {
  const auto is_read = [](FuzzTarget target, const std::string& bytes) {
    EXPECT_NO_THROW(target(bytes));
  };
  EXPECT_GE(for_each_input("seeds", is_read), 3);
}

TEST(Fuzzing, WhatItFoundIsRefusedWithAMessage) {
  const auto is_refused = [](FuzzTarget target, const std::string& bytes) {
    EXPECT_THROW(target(bytes), InputError);
  };
  EXPECT_GE(for_each_input("findings", is_refused), 1);
}

}  // namespace
}  // namespace hgemmsim
