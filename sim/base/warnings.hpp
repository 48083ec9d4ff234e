#pragma once

#include <string>
#include <vector>

// Warnings about a kernel's code, which is often loaded several times for one command.
namespace hgemmsim {

/// Logs the message, unless this process has logged it before.
void warn_once(const std::string& message);

/// Captures this thread's warn_once() messages during its lifetime, so that they are not logged.
class WarningCollector {
 public:
  WarningCollector();
  WarningCollector(const WarningCollector&) = delete;
  WarningCollector& operator=(const WarningCollector&) = delete;
  ~WarningCollector();

  /// Each distinct message, in the order of its first appearance.
  const std::vector<std::string>& messages() const { return messages_; }

 private:
  friend void warn_once(const std::string& message);

  WarningCollector* outer_;
  std::vector<std::string> messages_;
};

}  // namespace hgemmsim
