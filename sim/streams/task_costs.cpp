#include "sim/streams/task_costs.hpp"

#include <algorithm>

namespace hgemmsim::cuda {
namespace {

/// Converts GB/s to bytes per microsecond, and microseconds to nanoseconds.
constexpr double kThousand = 1000;

}  // namespace

Task kernel_task(const Statistics& statistics, std::uint64_t blocks, std::uint64_t slots) {
  const double running = statistics.active_cycles / statistics.sm_clock_mhz;
  Task task{.kind = Task::Kind::kernel,
            .latency = statistics.time_us - running,
            .duration = running,
            .saved_in_graph = statistics.time_us - statistics.back_to_back_us,
            .blocks = blocks,
            .slots = slots};
  const Utilisation& busy = statistics.utilisation;
  task.load_of(Resource::issue) = busy.issue;
  task.load_of(Resource::l1) = busy.l1_and_shared;
  task.load_of(Resource::crossbar) = busy.crossbar;
  task.load_of(Resource::l2) = busy.l2;
  task.load_of(Resource::l2_link) = busy.l2_link;
  task.load_of(Resource::peer_in) = busy.remote_link;
  task.load_of(Resource::dram) = busy.dram;
  std::ranges::copy(busy.pipes, &task.load_of(Resource::pipes));
  float& tensor = task.load[static_cast<int>(Resource::pipes) + static_cast<int>(Pipe::tensor)];
  tensor = std::max<float>(tensor, busy.tensor_operands);
  return task;
}

Task link_task(const GpuConfig& gpu, std::string name, bool to_device, bool pinned,
               std::uint64_t bytes) {
  const HostConfig& host = gpu.host;
  double rate = std::min(host.duplex_gb_per_s,
                         to_device ? host.to_device_gb_per_s : host.from_device_gb_per_s);
  if (!pinned) rate = std::min(rate, host.pageable_gb_per_s);
  Task task{.kind = to_device ? Task::Kind::to_device : Task::Kind::from_device,
            .name = std::move(name),
            .latency = host.copy_latency_ns / kThousand,
            .duration = bytes / rate / kThousand,
            .bytes = bytes};
  task.load_of(Resource::host_link) = rate / host.duplex_gb_per_s;
  task.load_of(Resource::dram) = rate / peak_dram_gb_per_s(gpu);
  return task;
}

double peer_gb_per_s(const GpuConfig& gpu, bool is_direct) {
  if (is_direct && gpu.peer.link == PeerLink::nvlink) return gpu.peer.gb_per_s;
  return std::min(
      {gpu.host.duplex_gb_per_s, gpu.host.to_device_gb_per_s, gpu.host.from_device_gb_per_s});
}

Task peer_task(const GpuConfig& gpu, int from, int to, bool is_direct, std::uint64_t bytes) {
  const bool over_nvlink = is_direct && gpu.peer.link == PeerLink::nvlink;
  const double rate = peer_gb_per_s(gpu, is_direct);
  const double latency_ns =
      over_nvlink ? gpu.peer.copy_latency_ns : (is_direct ? 1 : 2) * gpu.host.copy_latency_ns;
  Task task{.kind = Task::Kind::to_peer,
            .name = is_direct ? "Copy between GPUs" : "Copy between GPUs, through the host",
            .latency = latency_ns / kThousand,
            .duration = bytes / rate / kThousand,
            .bytes = bytes,
            .gpu = from,
            .peer = to};
  task.load_of(Resource::peer_out) = 1;
  task.load_of(Resource::host_link) = over_nvlink ? 0 : rate / gpu.host.duplex_gb_per_s;
  task.load_of(Resource::dram) = rate / peak_dram_gb_per_s(gpu);
  return task;
}

double host_call_us(const HostConfig& host, bool is_copy) {
  return (is_copy ? host.copy_latency_ns : host.call_ns) / kThousand;
}

}  // namespace hgemmsim::cuda
