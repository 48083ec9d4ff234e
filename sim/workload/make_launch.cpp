#include "sim/workload/make_launch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "sim/base/half.hpp"
#include "sim/isa/launch_directives.hpp"
#include "sim/workload/tensor_maps.hpp"

namespace hgemmsim {
namespace {

constexpr std::uint32_t kAddressBytes = 8;
constexpr std::uint32_t kPlainFieldBytes = 4;  // An int or a float.
/// alignof(CUtensorMap) from CUDA 13 on, and before it. If the two give a struct different layouts
/// they give it different sizes, so the parameter tells them apart.
constexpr std::array<std::size_t, 2> kTensorMapAlignments = {128, 64};

[[noreturn]] void refuse_argument(const Argument& argument, std::string_view what,
                                  std::uint32_t bytes) {
  throw InputError(argument.where,
                   fmt::format("the argument '{}' is {}, which does not fit the kernel's "
                               "parameter of {} bytes",
                               argument.text, what, bytes));
}

std::uint64_t float_argument_bits(const Argument& argument, double value, std::uint32_t bytes) {
  if (bytes == 8) return std::bit_cast<std::uint64_t>(value);
  if (bytes == 4) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  if (bytes == 2) return float_to_half(static_cast<float>(value));
  refuse_argument(argument, "a float", bytes);
}

std::uint64_t integer_argument_bits(const Argument& argument, std::int64_t value,
                                    std::uint32_t bytes) {
  // The parameter may be signed or unsigned, so a value in either range is accepted.
  const bool fits = bytes == 8 || (bytes > 0 && bytes < 8 &&
                                   (value >> 8 * bytes == 0 || value >> (8 * bytes - 1) == -1));
  if (!fits) refuse_argument(argument, std::to_string(value), bytes);
  return value;
}

/// The bytes and alignment of an argument in parameter memory.
struct PackedValue {
  std::vector<std::byte> bytes;
  std::size_t alignment = 1;
};

class ArgumentPacker {
 public:
  ArgumentPacker(const Workload& workload, const std::vector<TensorMapBytes>& maps)
      : workload_(workload), maps_(maps) {}

  std::vector<std::byte> parameter(const Argument& argument, std::uint32_t bytes) const {
    PackedValue value;
    for (const std::size_t map_alignment : kTensorMapAlignments) {
      PackedValue candidate = pack(argument, bytes, map_alignment);
      if (candidate.bytes.size() == bytes) return candidate.bytes;
      if (value.bytes.empty()) value = std::move(candidate);
    }
    refuse_argument(argument, fmt::format("{} bytes long", value.bytes.size()), bytes);
  }

 private:
  /// Packs one argument. `room` is the size to use if the argument does not specify one.
  PackedValue pack(const Argument& argument, std::uint32_t room, std::size_t map_alignment) const {
    using Kind = Argument::Kind;
    const std::uint32_t bytes = argument.bytes != 0 ? argument.bytes : room;
    if (argument.kind == Kind::structure) return pack_struct(argument, map_alignment);
    if (argument.kind == Kind::padding) return {std::vector<std::byte>(bytes)};
    if (argument.kind == Kind::alignment) return {{}, bytes};
    if (argument.kind == Kind::tensor_map && bytes != kAddressBytes)
      return {{maps_[argument.index].begin(), maps_[argument.index].end()}, map_alignment};
    const auto bits = std::bit_cast<std::array<std::byte, 8>>(scalar_bits(argument, bytes));
    return {{bits.begin(), bits.begin() + bytes}, bytes};
  }

  PackedValue pack_struct(const Argument& argument, std::size_t map_alignment) const {
    PackedValue whole;
    for (const Argument& field : argument.fields) {
      const PackedValue part = pack(field, field_bytes(field), map_alignment);
      whole.alignment = std::max(whole.alignment, part.alignment);
      whole.bytes.resize(round_up(whole.bytes.size(), part.alignment));
      whole.bytes.insert(whole.bytes.end(), part.bytes.begin(), part.bytes.end());
    }
    // In C++ an empty struct takes a byte.
    whole.bytes.resize(round_up(std::max<std::size_t>(whole.bytes.size(), 1), whole.alignment));
    return whole;
  }

  static std::uint32_t field_bytes(const Argument& field) {
    if (field.kind == Argument::Kind::tensor_map) return sizeof(TensorMapBytes);
    return field.kind == Argument::Kind::buffer ? kAddressBytes : kPlainFieldBytes;
  }

  std::uint64_t scalar_bits(const Argument& argument, std::uint32_t bytes) const {
    if (argument.kind == Argument::Kind::tensor_map)
      return workload_.tensor_maps[argument.index].address;
    if (argument.kind == Argument::Kind::buffer) {
      if (bytes != kAddressBytes) refuse_argument(argument, "an address", bytes);
      return workload_.buffers[argument.index].address + argument.offset;
    }
    if (const auto* real = std::get_if<double>(&argument.number))
      return float_argument_bits(argument, *real, bytes);
    return integer_argument_bits(argument, std::get<std::int64_t>(argument.number), bytes);
  }

  const Workload& workload_;
  const std::vector<TensorMapBytes>& maps_;
};

}  // namespace

Launch make_launch(const Workload& workload, const std::vector<Parameter>& parameters,
                   const std::vector<TensorMapBytes>& maps) {
  if (workload.args.size() != parameters.size()) {
    throw InputError(workload.args_where,
                     fmt::format("the kernel takes {} arguments, but 'args' has {}",
                                 parameters.size(), workload.args.size()));
  }
  Launch launch{workload.grid, workload.block, workload.shared_bytes};
  launch.cluster = workload.cluster;
  const ArgumentPacker packer(workload, maps);
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const std::size_t offset = parameters[i].offset;
    const std::vector<std::byte> bytes = packer.parameter(workload.args[i], parameters[i].bytes);
    launch.arguments.resize(std::max(launch.arguments.size(), offset + bytes.size()));
    std::ranges::copy(bytes, launch.arguments.data() + offset);
  }
  return launch;
}

Launch make_launch(const Workload& workload, const std::vector<Parameter>& parameters) {
  return make_launch(workload, parameters, encode_tensor_maps(workload));
}

Launch make_launch(const Workload& workload, const Program& program) {
  Launch launch = make_launch(workload, program.parameters);
  // With `cluster: [1]`, a cluster size compiled into the kernel takes precedence.
  const bool leaves_size = workload.cluster.count() == 1 && program.directives.has_cluster_size;
  const bool has_cluster = workload.cluster.count() > 1 || (workload.has_cluster && !leaves_size);
  try {
    apply_launch_directives(program, has_cluster ? std::optional(workload.cluster) : std::nullopt,
                            launch);
  } catch (const InputError& error) {
    throw InputError({workload.file}, error.what());
  }
  return launch;
}

}  // namespace hgemmsim
