#include "sim/report/perfetto_writer.hpp"

#include <fmt/format.h>

namespace hgemmsim {

void PerfettoWriter::begin_process(std::string_view name) {
  ++process_;
  add_name("process_name", 0, name);
}

int PerfettoWriter::add_thread(std::string_view name) {
  add_name("thread_name", ++last_thread_, name);
  return last_thread_;
}

void PerfettoWriter::add_slice(int thread, double start_us, double duration_us,
                               std::string_view name_json, std::string_view arguments_json) {
  begin_event() +=
      fmt::format(R"({{"ph":"X","name":{},"pid":{},"tid":{},"ts":{},"dur":{},"args":{}}})",
                  name_json, process_, thread, start_us, duration_us, arguments_json);
}

std::string PerfettoWriter::document(const Json& metadata) const {
  const std::string other = metadata.is_null() ? "" : "\"otherData\":" + json_text(metadata) + ",";
  return fmt::format("{{\"displayTimeUnit\":\"ns\",{}\"traceEvents\":[{}\n]}}\n", other, events_);
}

void PerfettoWriter::add_name(const char* kind, int thread, std::string_view name) {
  begin_event() += json_text({{"ph", "M"},
                              {"name", kind},
                              {"pid", process_},
                              {"tid", thread},
                              {"args", {{"name", name}}}});
}

std::string& PerfettoWriter::begin_event() { return events_ += events_.empty() ? "\n" : ",\n"; }

}  // namespace hgemmsim
