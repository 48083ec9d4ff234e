#pragma once

#include <nanobind/nanobind.h>

#include <cfenv>
#include <string>
#include <vector>

#include "sim/base/warnings.hpp"

namespace hgemmsim::python {

/// Sends the simulator's logged warnings to the CallScope of the thread that logs them.
void redirect_log();

/// The state of a thread while Python has called the simulator. The GIL is released, and the
/// simulator's warnings are collected. However the call ends, they are appended to `warnings`.
class CallScope {
 public:
  explicit CallScope(nanobind::list& warnings);
  CallScope(const CallScope&) = delete;
  CallScope& operator=(const CallScope&) = delete;
  ~CallScope();

 private:
  nanobind::list& warnings_;
  std::vector<std::string> logged_;
  std::vector<std::string>* outer_;
  WarningCollector collector_;
  std::fenv_t callers_environment_{};
  PyThreadState* thread_;
};

/// Python's string for text from the simulator. Users' files need not be UTF-8.
nanobind::object python_text(const std::string& text);

}  // namespace hgemmsim::python
