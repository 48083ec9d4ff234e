#include "sim/functional/constant_memory.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "sim/isa/cluster.hpp"
#include "sim/isa/grid_workspace.hpp"

namespace hgemmsim::functional {
namespace {

/// The words of Abi::has_cluster_words: the cluster's extents, and the parameters' generic address.
void add_cluster_words(const Program& program, const Launch& launch, std::map<U64, U32>& words) {
  const Dim3& size = launch.cluster;
  const Dim3 clusters = cluster_grid(launch);
  // Kernels divide by the extent as truncate(block index * reciprocal), so round it up.
  const auto reciprocal = [](U32 extent) {
    const float nearest = 1.0F / static_cast<float>(extent);
    return std::bit_cast<U32>(double{nearest} * extent < 1 ? std::nextafter(nearest, 1.0F)
                                                           : nearest);
  };
  words.insert({{0x140, size.count() > 1 ? 1 : 0},
                {0x144, size.x},
                {0x148, size.y},
                {0x14c, size.z},
                {0x150, reciprocal(size.x)},
                {0x154, reciprocal(size.y)},
                {0x158, reciprocal(size.z)},
                {0x15c, clusters.x},
                {0x160, clusters.y},
                {0x164, clusters.z},
                {0x188, size.count()},
                {0x198, program.parameter_base},
                {0x19c, kParameterWindow >> 32}});
}

/// The words below the parameters that compiled code reads, by offset.
std::map<U64, U32> driver_words(const Program& program, const Launch& launch,
                                const GpuConfig& gpu) {
  if (program.isa != Isa::sass) return {};
  const U64 descriptor = abi_of(program).memory_descriptor_word;
  const U64 variables = abi_of(program).constant_variables_word;
  return {{0x00, launch.block.x},
          {0x04, launch.block.y},
          {0x08, launch.block.z},
          {0x0c, launch.grid.x},
          {0x10, launch.grid.y},
          {0x14, launch.grid.z},
          {0x18, static_cast<U32>(kSharedWindow)},
          {0x1c, kSharedWindow >> 32},
          {0x20, static_cast<U32>(kLocalWindow)},
          {0x24, kLocalWindow >> 32},
          {0x28, program.local_bytes},  // The stack grows down from here.
          {0x2c, launch.dynamic_shared_bytes},
          {0x10c, gpu.sm.count},
          {variables, static_cast<U32>(kConstantVariables)},
          {variables + 4, kConstantVariables >> 32},
          {descriptor, 0},
          {descriptor + 4, 0}};
}

}  // namespace

ConstantMemory::ConstantMemory(const Program& program, const Launch& launch, const GpuConfig& gpu)
    : banks_(program.constant_banks),
      parameter_base_(program.parameter_base),
      driver_words_(driver_words(program, launch, gpu)) {
  const Abi& abi = abi_of(program);
  if (abi.has_cluster_words) add_cluster_words(program, launch, driver_words_);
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
