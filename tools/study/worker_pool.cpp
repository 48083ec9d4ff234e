#include "tools/study/worker_pool.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <map>
#include <numeric>
#include <span>
#include <thread>

#include "sim/base/platform/sha256.hpp"
#include "sim/base/text.hpp"
#include "sim/base/warnings.hpp"
#include "sim/config/key_value.hpp"
#include "sim/config/load_config.hpp"
#include "sim/driver/progress_log.hpp"

namespace hgemmsim::study {
namespace {

/// Recording costs about what two replays save.
constexpr int kMinReplays = 3;
/// This many of the first points report their own progress.
constexpr std::size_t kProgressWorkers = 4;

volatile std::sig_atomic_t stop_signal = 0;

/// While this object exists, SIGINT and SIGTERM only set `stop_signal`.
class DeferredStop {
 public:
  DeferredStop() : interrupt_(defer(SIGINT)), terminate_(defer(SIGTERM)) {}
  DeferredStop(const DeferredStop&) = delete;
  DeferredStop& operator=(const DeferredStop&) = delete;
  ~DeferredStop() {
    std::signal(SIGINT, interrupt_);
    std::signal(SIGTERM, terminate_);
  }

 private:
  using Handler = void (*)(int);

  static Handler defer(int number) {
    const Handler before = std::signal(number, [](int caught) { stop_signal = caught; });
    if (before == SIG_IGN) std::signal(number, SIG_IGN);
    return before;
  }

  Handler interrupt_, terminate_;
};

/// The values of the keys that may change what a warp does.
std::string executed_keys(const std::string& name) {
  GpuConfig gpu = load_gpu(name);
  std::string text;
  for (const Key& key : keys_of(gpu))
    if (key.affects == Affects::execution) text += value_text(key) + " ";
  return text;
}

/// A name that is equal for points with the same trace.
std::string trace_name_of(Point point, const std::string& gpu_keys) {
  point.gpu = gpu_keys;
  point.warm = false;
  std::erase_if(point.settings, [](const std::string& setting) {
    return affects_timing_only(to_lower(split(setting, '=').front()));
  });
  return sha256(point.command());
}

}  // namespace

WorkerPool::WorkerPool(WorkerPoolOptions options, std::unique_ptr<Ranks> ranks)
    : options_(std::move(options)),
      ranks_(std::move(ranks)),
      processes_(ranks_ != nullptr ? 1 : options_.jobs) {}

// An empty message shuts a rank down, and the rank acknowledges with another. Results still in
// flight must be received, or their senders would block for ever.
WorkerPool::~WorkerPool() {
  if (ranks_ == nullptr || !leads()) return;
  for (int rank = 1; rank < ranks_->count(); ++rank) ranks_->send(rank, "");
  for (int present = ranks_->count() - 1; present > 0;) {
    const std::optional<Ranks::Message> message = ranks_->receive();
    if (!message) pause();
    if (message && message->text.empty()) --present;
  }
}

std::vector<Task> WorkerPool::tasks_for(const std::vector<Point>& points) const {
  std::map<std::string, std::string> gpu_keys;
  std::map<std::string, int> sharers;
  std::vector<Task> tasks;
  for (const Point& point : points) {
    Task& task = tasks.emplace_back(Task{point, options_.threads, options_.timeout_seconds});
    if (point.check) continue;
    if (!gpu_keys.contains(point.gpu)) gpu_keys[point.gpu] = executed_keys(point.gpu);
    task.trace_name = trace_name_of(point, gpu_keys[point.gpu]);
    ++sharers[task.trace_name];
  }
  // The first point of each worker finds no trace yet, and each rank must record its own.
  const int recordings = ranks_ != nullptr ? ranks_->count() : 1;
  for (Task& task : tasks)
    if (sharers[task.trace_name] < workers() + kMinReplays * recordings) task.trace_name.clear();
  return tasks;
}

void WorkerPool::run(const std::vector<Point>& points, const Receiver& receive) {
  std::vector<Task> tasks = tasks_for(points);
  std::vector<std::size_t> order(tasks.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(
      order, {}, [&](std::size_t i) -> auto& { return tasks[i].trace_name; });

  // Until a point has ended, only the workers can tell how long one takes.
  for (const std::size_t index : std::span(order).first(
           std::min({order.size(), kProgressWorkers, static_cast<std::size_t>(workers())})))
    tasks[index].shows_progress = true;
  StepProgress progress("point", tasks.size());

  const DeferredStop deferred;
  std::vector<std::size_t> held(workers());
  std::size_t started = 0;
  const auto give_next = [&](int worker) {
    if (started == tasks.size()) return;
    held[worker] = order[started++];
    start(worker, tasks[held[worker]]);
  };
  for (int worker = 0; worker < workers(); ++worker) give_next(worker);
  for (std::size_t done = 0; done < tasks.size(); ++done) {
    std::optional<std::pair<int, Result>> response;
    while (!(response = poll())) {
      progress.note(done);
      pause();
    }
    // Ctrl-C kills the workers too, which must not be recorded as failed points.
    if (stop_signal != 0 && !response->second.ok()) pause();
    std::ranges::for_each(response->second.warnings, warn_once);
    receive(held[response->first], std::move(response->second));
    give_next(response->first);
  }
}

std::vector<Result> WorkerPool::run(const std::vector<Point>& points) {
  std::vector<Result> results(points.size());
  run(points, [&](std::size_t index, Result result) { results[index] = std::move(result); });
  return results;
}

void WorkerPool::serve() {
  const DeferredStop deferred;
  std::unique_ptr<WorkerProcess>& process = processes_.front();
  while (true) {
    if (const std::optional<Ranks::Message> message = ranks_->receive()) {
      if (message->text.empty()) return ranks_->send(0, "");
      start_here(0, parse_task(message->text));
    }
    if (const std::optional<Result> result = process ? process->finished() : std::nullopt) {
      process.reset();
      ranks_->send(0, result_line(*result));
    }
    pause();
  }
}

void WorkerPool::start(int worker, const Task& task) {
  if (ranks_ != nullptr && worker > 0) return ranks_->send(worker, task_line(task));
  start_here(worker, task);
}

void WorkerPool::start_here(int worker, Task task) {
  if (!task.trace_name.empty()) {
    if (!trace_folder_) trace_folder_.emplace();
    task.trace_file = trace_folder_->path() / (task.trace_name + ".trace.zst");
    std::error_code ignored;
    task.records = !exists(std::filesystem::path(task.trace_file), ignored) &&
                   std::ranges::none_of(processes_, [&](const auto& process) {
                     return process != nullptr && process->records(task.trace_file);
                   });
    if (std::ranges::count(traces_, task.trace_file) == 0) traces_.push_back(task.trace_file);
    // Tasks come grouped by their trace, so an old one is not asked for again.
    if (traces_.size() > processes_.size() + 1) {
      std::filesystem::remove(traces_.front(), ignored);
      traces_.pop_front();
    }
  }
  processes_[worker] = std::make_unique<WorkerProcess>(options_.program, task);
}

std::optional<std::pair<int, Result>> WorkerPool::poll() {
  for (std::unique_ptr<WorkerProcess>& process : processes_) {
    if (std::optional<Result> result = process ? process->finished() : std::nullopt) {
      process.reset();
      return std::pair<int, Result>{&process - processes_.data(), std::move(*result)};
    }
  }
  const auto message = ranks_ != nullptr ? ranks_->receive() : std::nullopt;
  if (!message) return std::nullopt;
  return std::pair{
      message->from,
      parse_result(message->text).value_or(Result{Status::crashed, "its result was garbled"})};
}

// Sleeps between polls. MPI's blocking calls would spin, and take a core from the workers.
void WorkerPool::pause() {
  if (const int number = stop_signal; number != 0) {
    processes_.clear();
    trace_folder_.reset();
    std::signal(number, SIG_DFL);
    std::raise(number);
  }
  std::this_thread::sleep_for(std::chrono::milliseconds(2));
}

}  // namespace hgemmsim::study
