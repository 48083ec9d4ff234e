#include "sim/functional/system_calls.hpp"

#include <fmt/format.h>

#include "sim/functional/memory_areas.hpp"
#include "sim/functional/print_format.hpp"

namespace hgemmsim::functional {
namespace {

constexpr std::size_t kSystemCallSources = 8;
constexpr std::size_t kMaxDeviceStringLength = 1 << 16;

/// Generic memory as one thread sees it. Its reads throw LaneFault.
class ThreadView final : public PrintMemory {
 public:
  ThreadView(const Frame& frame, int lane) : frame_(frame), lane_(lane) {}

  U64 number(U64 address, int bytes) const override {
    const Area area = find_bytes(frame_, Space::generic,
                                 {lane_, address, static_cast<U64>(bytes), bytes, "prints"});
    if (area.data == nullptr) return 0;
    Granule value{};
    if (WriteLog* log = overlay_of(frame_, area)) {
      log->read(value.data(), area.place(lane_, address), bytes);
    } else {
      copy_access(value.data(), area.place(lane_, address), bytes);
    }
    return std::bit_cast<std::array<U64, 2>>(value)[0];
  }

  std::string text(U64 address) const override {
    if (address == 0) return "(null)";
    std::string letters;
    while (letters.size() < kMaxDeviceStringLength) {
      const auto letter = static_cast<char>(number(address++, 1));
      if (letter == '\0') break;
      letters += letter;
    }
    return letters;
  }

 private:
  const Frame& frame_;
  int lane_;
};

void call_system(const Step& step, Frame& frame) {
  LaunchState& launch = *frame.block->launch;
  Row results{};
  for_each_bit(frame.enabled, [&](int lane) {
    const auto word = [&](int source) -> U64 { return frame.row(step.in[source])[lane]; };
    const auto pointer = [&](int source) { return word(source) | word(source + 1) << 32; };
    const ThreadView memory(frame, lane);
    const auto routine = static_cast<SystemRoutine>(word(0));
    if (routine == SystemRoutine::fail_assertion) {
      constexpr auto kKind = KernelFault::Kind::assertion;
      if (pointer(1) == 0) throw LaneFault{lane, "fails an assertion", kKind};
      throw LaneFault{
          lane,
          fmt::format("fails an assertion: `{}` at {}:{} in {}", memory.text(pointer(1)),
                      memory.text(pointer(3)), word(5), memory.text(pointer(6))),
          kKind};
    }
    if (routine != SystemRoutine::print)
      throw LaneFault{lane, "calls a routine of the driver other than printf and assert"};
    results[lane] = ~U32{0};
    if (pointer(1) == 0) return;
    const PrintFormat format(memory.text(pointer(1)));
    results[lane] = format.arguments();
    // If the caller collects no effects, the arguments may not have been computed.
    if (launch.effects != nullptr)
      launch.printed[frame.block->sm] += format.fill(memory, pointer(3));
  });
  frame.write(step.out[0], results);
}

}  // namespace

void decode_system_call(StepBuilder& b) {
  std::array<Slot, kSystemCallSources> sources{};
  for (std::size_t i = 0; i < sources.size(); ++i)
    sources[i] = i == 0 || b.has_source(i) ? b.source(i, Type::u32) : b.constant(0);
  b.emit(call_system, std::array{b.destination(0, 1)}, sources);
}

}  // namespace hgemmsim::functional
