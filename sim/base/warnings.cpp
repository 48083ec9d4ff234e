#include "sim/base/warnings.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <mutex>
#include <set>
#include <utility>

namespace hgemmsim {
namespace {

thread_local WarningCollector* active_collector = nullptr;

}  // namespace

void warn_once(const std::string& message) {
  if (active_collector != nullptr) {
    std::vector<std::string>& messages = active_collector->messages_;
    if (std::ranges::count(messages, message) == 0) messages.push_back(message);
    return;
  }
  static std::mutex mutex;
  static std::set<std::string> logged;
  const std::scoped_lock lock(mutex);
  if (logged.insert(message).second) spdlog::warn("{}", message);
}

WarningCollector::WarningCollector() : outer_(std::exchange(active_collector, this)) {}

WarningCollector::~WarningCollector() { active_collector = outer_; }

}  // namespace hgemmsim
