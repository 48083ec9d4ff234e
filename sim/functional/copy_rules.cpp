#include "sim/functional/copy_rules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "sim/isa/assembly_names.hpp"
#include "sim/isa/types.hpp"

namespace hgemmsim::functional {
namespace {

[[noreturn]] void refuse_copy(int lane, std::string cause) {
  throw LaneFault{lane, std::move(cause), KernelFault::Kind::illegal_instruction};
}

}  // namespace

bool can_reduce_in_bulk(Reduction reduction, Type type) {
  using enum Type;
  const auto is_among = [type](std::initializer_list<Type> types) {
    return std::ranges::count(types, type) != 0;
  };
  switch (reduction) {
    case Reduction::add:
      return is_among({u32, s32, u64, f16, bf16, f32, tf32, f64});
    case Reduction::min:
    case Reduction::max:
      return is_among({u32, s32, u64, s64, f16, bf16});
    case Reduction::inc:
    case Reduction::dec:
      return type == u32;
    case Reduction::bit_and:
    case Reduction::bit_or:
    case Reduction::bit_xor:
      return is_among({u32, s32, u64});
    default:
      return false;
  }
}

void check_map_space(int lane, const Area& area) {
  if (area.space != Space::local && area.space != Space::shared) return;
  const char* cause =
      area.space == Space::local
          ? "local memory, which the TMA cannot read. A map that is passed by value must be a "
            "`const __grid_constant__` parameter, or the compiler copies it there"
          : "shared memory, which the TMA cannot read. Copy it to global memory with "
            "tensormap.cp_fenceproxy";
  throw LaneFault{lane, fmt::format("uses a tensor map in {}", cause),
                  KernelFault::Kind::out_of_bounds};
}

TensorMap map_of_copy(int lane, const Instruction& copy, U64 address, const TensorMapBytes& bytes) {
  const TensorMap map = read_tensor_map_fields(bytes);
  if (const std::string fault = tensor_map_fault(map); !fault.empty())
    refuse_copy(lane, fmt::format("finds no tensor map at {:#x}: {}", address, fault));
  if (map.interleave != 0)
    throw LaneFault{lane, "uses an interleaved tensor map, which is not supported"};
  const std::size_t coordinates = copy.sources.size() - 2;
  if (std::cmp_not_equal(map.rank, coordinates)) {
    refuse_copy(lane, fmt::format("gives {} coordinates for a tensor of {} dimensions", coordinates,
                                  map.rank));
  }
  if (copy.modifiers.accumulate && !can_reduce_in_bulk(copy.modifiers.reduction, map.type)) {
    refuse_copy(lane, fmt::format("cannot reduce elements of type {} with .{}",
                                  kTensorElements[element_index(map)].name,
                                  spelling::name_of(copy.modifiers.reduction,
                                                    spelling::Names(spelling::kReductions))));
  }
  return map;
}

void check_corner(int lane, const TensorMap& map, std::span<const S32> corner, bool stores) {
  if (const S64 byte = S64{corner[0]} * type_bytes(map.type); byte % kGranuleBytes != 0) {
    refuse_copy(lane, fmt::format("starts a box at element {} of a row, which is byte {}: a box "
                                  "must start at a multiple of 16 bytes",
                                  corner[0], byte));
  }
  for (int dim = 0; stores && dim < map.rank; ++dim) {
    if (corner[dim] >= 0) continue;
    refuse_copy(lane,
                fmt::format("stores a box at the negative coordinate {} in dimension {}: only "
                            "a load may start before the tensor",
                            corner[dim], dim));
  }
}

void round_to_tf32(std::span<std::byte> elements) {
  constexpr U32 kDropped = 0x1fff;
  constexpr U32 kInfinity = 0x7f80'0000;
  constexpr U32 kNan = 0x7fff'e000;
  for (std::size_t at = 0; at < elements.size(); at += sizeof(U32)) {
    U32 bits = 0;
    std::memcpy(&bits, &elements[at], sizeof bits);
    // To nearest, with ties to even.
    const U32 rounded = (bits + kDropped / 2 + (bits >> 13 & 1)) & ~kDropped;
    bits = (bits & 0x7fff'ffff) > kInfinity ? kNan : rounded;
    std::memcpy(&elements[at], &bits, sizeof bits);
  }
}

}  // namespace hgemmsim::functional
