#include "sim/functional/constant_memory.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "sim/isa/cluster.hpp"
#include "sim/isa/grid_workspace.hpp"

namespace hgemmsim::functional {
namespace {

using DriverWords = std::map<U64, U32>;

void put_extents(DriverWords& words, U64 first, const Dim3& extents) {
  words.insert({{first, extents.x}, {first + 4, extents.y}, {first + 8, extents.z}});
}

void put_address(DriverWords& words, U64 first, U64 address) {
  words.insert({{first, static_cast<U32>(address)}, {first + 4, address >> 32}});
}

void add_cluster_words(const Program& program, const Launch& launch, const ClusterWords& at,
                       DriverWords& words) {
  const Dim3& size = launch.cluster;
  // Kernels divide by the extent as truncate(block index * reciprocal), so round it up.
  const auto reciprocal = [](U32 extent) {
    const float nearest = 1.0F / static_cast<float>(extent);
    return std::bit_cast<U32>(double{nearest} * extent < 1 ? std::nextafter(nearest, 1.0F)
                                                           : nearest);
  };
  words.insert({{at.is_explicit, size.count() > 1 ? 1 : 0}, {at.blocks, size.count()}});
  put_extents(words, at.extents, size);
  put_extents(words, at.reciprocals, {reciprocal(size.x), reciprocal(size.y), reciprocal(size.z)});
  put_extents(words, at.grid, cluster_grid(launch));
  put_address(words, at.parameters, kParameterWindow + program.parameter_base);
}

/// The words below the parameters that compiled code reads, by offset.
DriverWords driver_words(const Program& program, const Launch& launch, const GpuConfig& gpu) {
  const Abi& abi = abi_of(program);
  if (!abi.launch_words) return {};
  const LaunchWords& at = *abi.launch_words;
  DriverWords words = {{at.stack_pointer, program.local_bytes},  // The stack grows down from here.
                       {at.dynamic_shared_bytes, launch.dynamic_shared_bytes},
                       {at.sm_count, gpu.sm.count}};
  put_extents(words, at.block, launch.block);
  put_extents(words, at.grid, launch.grid);
  if (at.shared_window) put_address(words, *at.shared_window, kSharedWindow);
  put_address(words, at.local_window, kLocalWindow);
  put_address(words, abi.constant_variables_word, kConstantVariables);
  put_address(words, abi.memory_descriptor_word, 0);
  if (abi.cluster_words) add_cluster_words(program, launch, *abi.cluster_words, words);
  return words;
}

}  // namespace

ConstantMemory::ConstantMemory(const Program& program, const Launch& launch, const GpuConfig& gpu)
    : banks_(program.constant_banks),
      parameter_base_(program.parameter_base),
      driver_words_(driver_words(program, launch, gpu)) {
  const Abi& abi = abi_of(program);
  driver_words_[abi.group_scratch_word] =
      program.shared_base + group_scratch_offset(program, launch);
  // Cooperative groups trap at the grid's barrier if this address is null.
  const U64 workspace = launch.is_cooperative ? kGridWorkspace : 0;
  driver_words_[abi.grid_workspace_word] = workspace >> 32;
  driver_words_[abi.grid_workspace_word + 4] = static_cast<U32>(workspace);
  std::vector<std::byte>& zero = banks_[0];
  zero.assign(parameter_base_ + launch.arguments.size(), {});
  std::ranges::copy(launch.arguments, zero.begin() + parameter_base_);
  for (const auto& [offset, word] : driver_words_) {
    if (offset + sizeof word <= parameter_base_) std::memcpy(&zero[offset], &word, sizeof word);
  }
  // Compilers read the whole word around a smaller value.
  for (auto& [number, bytes] : banks_) bytes.resize(round_up(bytes.size(), sizeof(U32)));
}

std::span<std::byte> ConstantMemory::bank(U32 number) {
  const auto found = banks_.find(number);
  return found == banks_.end() ? std::span<std::byte>{} : found->second;
}

bool ConstantMemory::defines(U32 number, U64 offset) const {
  const auto found = banks_.find(number);
  if (found == banks_.end() || offset >= found->second.size()) return false;
  return number != 0 || offset >= parameter_base_ || driver_words_.contains(offset / 4 * 4);
}

}  // namespace hgemmsim::functional
