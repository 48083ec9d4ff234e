#include "python/core/request.hpp"

#include <algorithm>
#include <filesystem>
#include <memory>

#include "python/core/call_scope.hpp"
#include "sim/analysis/profile.hpp"
#include "sim/base/platform/host.hpp"
#include "sim/base/stopwatch.hpp"
#include "sim/config/load_config.hpp"
#include "sim/report/html/page.hpp"
#include "sim/workload/kernel_code.hpp"

namespace hgemmsim::python {
namespace {

namespace nb = nanobind;

RunOptions run_options(const Options& options, const nb::callable& progress) {
  constexpr double kPollSeconds = 0.1;
  RunOptions run{.isa = parse_isa_choice(options.isa),
                 .timing_only = options.timing_only,
                 .checks = options.checks,
                 .warm = options.warm,
                 .fast = options.fast,
                 .fast_budget = options.fast_budget.value_or(kEstimateBudget)};
  TimingOptions& timing = run.timing;
  timing.threads = options.threads > 0 ? options.threads : available_threads();
  timing.max_warp_instructions =
      options.max_warp_instructions.value_or(timing.max_warp_instructions);
  timing.on_progress = [&progress, since = Stopwatch()](const Progress& now) mutable {
    if (since.seconds() < kPollSeconds) return;
    const nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    progress(now.blocks_done, now.blocks);
    since = Stopwatch();
  };
  return run;
}

/// What a run gives to Python: texts by name, and the buffers.
struct Outcome {
  std::map<std::string, std::string> texts;
  std::vector<Buffer> buffers;
};

/// Tells the user of what makes `hgemmsim run` fail after it has printed its report.
void warn_of_failed_checks(const Report& report) {
  if (report.check && !report.check->passed && !report.check->undefined)
    warn_once("the result failed its check: " + report.check->summary());
  if (report.check && report.check->inconclusive())
    warn_once("the check of the result is " + report.check->summary());
  if (report.has_hazards()) warn_once(hazards_summary(report));
}

Outcome simulate(Session& session, const RunRequest& request, const Options& options) {
  const bool has_page = options.profile && !options.fast && can_make_pages();
  analysis::Profile profile =
      options.profile || options.check_races
          ? analysis::profile_launch(session, request, {options.check_races, has_page})
          : analysis::Profile{session.run(request)};
  Report& report = profile.run.report;
  if (options.checks && !options.check_races && report.check && !report.check->passed &&
      !report.has_hazards())
    analysis::explain_wrong_result(session, request, report);
  warn_of_failed_checks(report);

  Outcome outcome;
  outcome.texts = {{"report", json_report(report)},
                   {"text", text_report(report, false) + hazards_text(report, false)},
                   {"printed", profile.run.printed}};
  if (options.profile) {
    outcome.texts["profile"] = analysis::profile_json(profile);
    outcome.texts["profile_text"] = analysis::profile_text(profile, {}, {false});
  }
  if (has_page) outcome.texts["page"] = analysis::profile_page(profile);
  outcome.buffers = std::move(profile.run.buffers);
  return outcome;
}

/// A NumPy array of the buffer's bytes, which owns the buffer.
nb::object to_array(Buffer buffer) {
  auto owned = std::make_unique<Buffer>(std::move(buffer));
  const std::span<std::byte> bytes = owned->bytes();
  const nb::capsule owner(owned.release(),
                          [](void* pointer) noexcept { delete static_cast<Buffer*>(pointer); });
  return nb::cast(nb::ndarray<nb::numpy, std::uint8_t>(bytes.data(), {bytes.size()}, owner));
}

}  // namespace

bool can_make_pages() {
  std::error_code ignored;
  return is_regular_file(page_library_file(), ignored);
}

Request::Request(const std::string& gpu, std::vector<std::string> settings, InputChoice choice)
    : settings_(std::move(settings)),
      gpu_(load_gpu(gpu, settings_)),
      choice_(std::move(choice)),
      input_(Session(gpu_).load(choice_)) {}

std::vector<Request::BufferLayout> Request::buffers() const {
  std::vector<BufferLayout> layouts;
  if (const auto* workload = std::get_if<Workload>(&input_)) {
    for (const BufferSpec& buffer : workload->buffers)
      layouts.emplace_back(buffer.name, element_traits(buffer.type).name, buffer.shape);
  }
  return layouts;
}

std::vector<std::pair<std::string, bool>> Request::gemm_operands() const {
  const auto* workload = std::get_if<Workload>(&input_);
  if (workload == nullptr || !workload->gemm) return {};
  const Gemm& gemm = *workload->gemm;
  const auto has_param = [&](std::string_view name, std::uint64_t size) {
    return std::ranges::any_of(workload->params, [&](const WorkloadParam& param) {
      return param.name == name && param.value == Number(static_cast<std::int64_t>(size));
    });
  };
  if (!has_param("M", gemm.m) || !has_param("N", gemm.n) || !has_param("K", gemm.k)) return {};
  return {{workload->buffers[gemm.a.buffer].name, gemm.a.transposed},
          {workload->buffers[gemm.b.buffer].name, gemm.b.transposed}};
}

nb::dict Request::run(const std::map<std::string, InputBytes>& arrays, const Options& options,
                      const nb::callable& progress, nb::list warnings) const {
  InputChoice choice = choice_;
  for (const auto& [name, array] : arrays)
    choice.in_memory.arrays[name] = std::as_bytes(std::span(array.data(), array.size()));
  Outcome outcome;
  {
    const CallScope scope(warnings);
    Session session(gpu_, settings_);
    outcome = simulate(
        session, {arrays.empty() ? input_ : session.load(choice), run_options(options, progress)},
        options);
  }
  nb::dict buffers;
  for (Buffer& buffer : outcome.buffers) {
    const std::string name = buffer.spec().name;
    buffers[name.c_str()] = to_array(std::move(buffer));
  }
  nb::dict result;
  result["buffers"] = buffers;
  for (const auto& [name, text] : outcome.texts) result[name.c_str()] = python_text(text);
  return result;
}

}  // namespace hgemmsim::python
