#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cstring>
#include <span>
#include <string>
#include <vector>

#include "sim/config/load_config.hpp"
#include "sim/functional/executor.hpp"
#include "sim/isa/assembly.hpp"

namespace hgemmsim::test {

constexpr std::uint64_t kDataAddress = 0x10000;

/// Runs a hand-written program on one buffer of words, named `data`.
struct Machine {
  /// Before the program, r100 is the thread's index, r101 four times that, r102.b64 the address of
  /// the buffer and r104.b64 that of the thread's word in it.
  explicit Machine(const std::string& text, Isa isa = Isa::ptx)
      : program(parse_program("mov.u32 r100, %tid.x\n"
                              "shl.u32 r101, r100, 2\n"
                              "mov.u64 r102.b64, 0x10000\n"
                              "mad.wide.u32 r104.b64, r100, 4, r102.b64\n" +
                              text + "\nexit")) {
    program.isa = isa;
    program.static_shared_bytes = 1024;
    program.local_bytes = 16;
  }
  static constexpr std::uint32_t kFirstPc = 4;

  std::unique_ptr<TraceSource> source(Values values = Values::all) {
    return make_executor(
        program, launch,
        {{"data", kDataAddress, data.size() * 4, reinterpret_cast<std::byte*>(data.data())}}, gpu,
        values);
  }

  const std::vector<std::uint32_t>& run(int resident_blocks = 4) {
    run_untimed(*source(), resident_blocks);
    return data;
  }

  /// The whole trace of warp 0, which must wait for no other.
  TraceChunk trace(Values values = Values::all) {
    const auto executor = source(values);
    const auto block = executor->open_block(0, 0);
    TraceChunk whole;
    for (TraceChunk chunk; !chunk.finished;) {
      block->next(0, chunk);
      whole.events.insert(whole.events.end(), chunk.events.begin(), chunk.events.end());
      whole.addresses.insert(whole.addresses.end(), chunk.addresses.begin(), chunk.addresses.end());
      if ((chunk.events.back().flags & (TraceEvent::timed | TraceEvent::ordered)) != 0) {
        block->resolve(0, 0);
      }
    }
    return whole;
  }

  /// The active lanes each time that the program's instruction number `index` issues.
  std::vector<LaneMask> issues_of(std::uint32_t index) {
    std::vector<LaneMask> masks;
    for (const TraceEvent& event : trace().events) {
      if (event.pc == kFirstPc + index) masks.push_back(event.active);
    }
    return masks;
  }

  static const GpuConfig& h100() {
    static const GpuConfig loaded = load_gpu("h100");
    return loaded;
  }

  Program program;
  Launch launch{.block = {32}};
  GpuConfig gpu = h100();
  std::vector<std::uint32_t> data = std::vector<std::uint32_t>(256);
};

/// Calls `test` once with each instruction set that this host has as the best one.
template <class Test>
void for_each_host_target(Test test) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    test();
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace hgemmsim::test
