#include "python/core/call_scope.hpp"

#include <spdlog/sinks/base_sink.h>
#include <spdlog/spdlog.h>

#include <memory>
#include <utility>

namespace hgemmsim::python {
namespace {

thread_local std::vector<std::string>* thread_log = nullptr;

class ThreadLogSink final : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
  void sink_it_(const spdlog::details::log_msg& message) override {
    if (thread_log != nullptr)
      thread_log->emplace_back(message.payload.data(), message.payload.size());
  }
  void flush_() override {}
};

/// Throws nothing: if Python is out of memory, a text is dropped.
void append_texts(const nanobind::list& list, const std::vector<std::string>& texts) {
  for (const std::string& text : texts) {
    if (PyList_Append(list.ptr(), python_text(text).ptr()) != 0) PyErr_Clear();
  }
}

}  // namespace

void redirect_log() {
  auto logger = std::make_shared<spdlog::logger>("hgemmsim", std::make_shared<ThreadLogSink>());
  logger->set_level(spdlog::level::warn);
  spdlog::set_default_logger(std::move(logger));
}

CallScope::CallScope(nanobind::list& warnings)
    : warnings_(warnings),
      outer_(std::exchange(thread_log, &logged_)),
      thread_(PyEval_SaveThread()) {
  // Another library may have told the processor to flush subnormals, which would change simulated
  // bits. The simulator's threads inherit this environment.
  std::fegetenv(&callers_environment_);
  std::fesetenv(FE_DFL_ENV);  // NOLINT(*-int-to-ptr)
}

CallScope::~CallScope() {
  std::fesetenv(&callers_environment_);
  thread_log = outer_;
  PyEval_RestoreThread(thread_);
  append_texts(warnings_, collector_.messages());
  append_texts(warnings_, logged_);
}

nanobind::object python_text(const std::string& text) {
  return nanobind::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

}  // namespace hgemmsim::python
