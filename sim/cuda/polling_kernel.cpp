#include "sim/cuda/polling_kernel.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace hgemmsim::cuda {
namespace {

/// The polls of an unchanged word that make a spin. Blocks also wait for each other in device and
/// managed memory, so a spin there must be much longer than one in host memory.
constexpr std::uint64_t kPollsOfHostMemory = 64, kPollsOfDeviceMemory = 4096;
/// A flag that the host sets with a copy has an allocation of its own. Larger ones are not watched.
constexpr std::uint64_t kLargestFlagAllocation = 4096;
constexpr std::size_t kMaxFlags = 1024;
constexpr int kMaxDoublings = 40;

bool is_poll(const Instruction& instruction) {
  if (instruction.opcode == Opcode::ld) return instruction.modifiers.strong;
  return instruction.opcode == Opcode::atom && !instruction.destinations.empty() &&
         instruction.destinations[0].present();
}

}  // namespace

bool may_poll(const Program& program) { return std::ranges::any_of(program.instructions, is_poll); }

/// Counts the polls of each warp of a block. A poll is always the last event of its chunk.
class PollingKernel::Block final : public BlockTrace {
 public:
  Block(PollingKernel& kernel, const Program& program, std::unique_ptr<BlockTrace> inner)
      : kernel_(kernel), program_(program), inner_(std::move(inner)) {}

  void next(int warp, TraceChunk& chunk) override {
    inner_->next(warp, chunk);
    if (chunk.events.empty() || chunk.addresses.empty()) return;
    const TraceEvent& last = chunk.events.back();
    if ((last.flags & (TraceEvent::timed | TraceEvent::ordered)) != 0 &&
        is_poll(program_.instructions[last.pc]))
      count_poll(warp, last, chunk.addresses.back());
  }
  void resolve(int warp, Cycle issued) override { inner_->resolve(warp, issued); }
  void fail_wait(int warp, LaneMask lanes) override { inner_->fail_wait(warp, lanes); }

 private:
  /// Consecutive polls with one outcome.
  struct Streak {
    Address address = 0;
    std::uint64_t value = 0, round = 0, polls = 0;
  };

  void count_poll(int warp, const TraceEvent& event, const LaneAddresses& addresses) {
    const int bytes = std::min<int>(program_.instructions[event.pc].access_bytes, sizeof(Word));
    const Address address = addresses[std::countr_zero(event.enabled)];
    const auto found = kernel_.flag_at(address, bytes);
    if (!found) return;
    const auto& [flag, spin] = *found;
    Streak& streak = streaks_[{warp, event.pc}];
    if (streak.address != address || streak.value != flag.value || streak.round != kernel_.round_)
      streak = {address, flag.value, kernel_.round_};
    // Warps that began to spin a little later have their flags watched too.
    if (++streak.polls == kPollsOfHostMemory / 4)
      kernel_.add_flags(addresses, event.enabled, bytes);
    if (streak.polls == spin << kernel_.doublings_) kernel_.is_spinning_ = true;
  }

  PollingKernel& kernel_;
  const Program& program_;
  std::unique_ptr<BlockTrace> inner_;
  std::map<std::pair<int, std::uint32_t>, Streak> streaks_;  ///< By warp and instruction.
};

class PollingKernel::Source final : public TraceSource {
 public:
  Source(PollingKernel& kernel, std::unique_ptr<TraceSource> inner)
      : kernel_(kernel), inner_(std::move(inner)) {}

  const Program& program() const override { return inner_->program(); }
  const Launch& launch() const override { return inner_->launch(); }
  std::unique_ptr<BlockTrace> open_block(std::uint64_t block, int sm) override {
    return std::make_unique<Block>(kernel_, program(), inner_->open_block(block, sm));
  }
  void publish() override {
    inner_->publish();
    kernel_.suspend_if_spinning();
  }

 private:
  PollingKernel& kernel_;
  std::unique_ptr<TraceSource> inner_;
};

PollingKernel::PollingKernel(AddressSpace& memory, Run run, std::function<void()> on_wait)
    : memory_(memory), on_wait_(std::move(on_wait)), coroutine_([this, launch = std::move(run)] {
        task_ = launch([this](std::unique_ptr<TraceSource> executor) {
          return std::make_unique<Source>(*this, std::move(executor));
        });
      }) {}

std::optional<Task> PollingKernel::resume() { return coroutine_.resume() ? task_ : std::nullopt; }

bool PollingKernel::is_released() {
  return std::ranges::any_of(flags_, [&](const auto& entry) {
    const auto& [address, flag] = entry;
    return memory_.find(address) == nullptr || memory_.read_word(address, flag.bytes) != flag.value;
  });
}

bool PollingKernel::awaits_host_memory() const {
  return std::ranges::any_of(flags_, [](const auto& entry) { return !entry.second.is_on_device; });
}

std::optional<std::pair<PollingKernel::Flag, std::uint64_t>> PollingKernel::flag_at(
    Address address, int bytes) const {
  const Allocation* allocation = memory_.find(address);
  if (allocation == nullptr || address - allocation->address + bytes > allocation->data().size())
    return std::nullopt;
  Flag flag{.bytes = bytes, .is_on_device = allocation->kind == Allocation::Kind::device};
  if (flag.is_on_device && allocation->bytes > kLargestFlagAllocation) return std::nullopt;
  std::memcpy(&flag.value, &allocation->data()[address - allocation->address], bytes);
  const bool is_on_host = !flag.is_on_device && allocation->kind != Allocation::Kind::managed;
  return std::pair(flag, is_on_host ? kPollsOfHostMemory : kPollsOfDeviceMemory);
}

void PollingKernel::add_flags(const LaneAddresses& addresses, LaneMask lanes, int bytes) {
  const std::scoped_lock lock(flags_mutex_);
  for_each_bit(lanes, [&](int lane) {
    if (const auto found = flag_at(addresses[lane], bytes))
      flags_.insert_or_assign(addresses[lane], found->first);
  });
  while (flags_.size() > kMaxFlags) flags_.erase(std::prev(flags_.end()));
}

void PollingKernel::suspend_if_spinning() {
  if (!is_spinning_.exchange(false)) return;
  on_wait_();
  memory_.export_registered();
  if (!is_released()) coroutine_.suspend();
  doublings_ = is_released() ? 0 : std::min(doublings_ + 1, kMaxDoublings);
  memory_.import_registered();
  flags_.clear();
  ++round_;
}

}  // namespace hgemmsim::cuda
