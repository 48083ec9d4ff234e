#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "sim/isa/program.hpp"

// Blackwell's tensor memory (TMEM), and the descriptors of tcgen05.mma. An address in tensor memory
// has a lane in its upper half and a column in its lower half; each cell has 32 bits.
namespace hgemmsim {

constexpr std::uint32_t kTmemLanes = 128;
constexpr std::uint32_t kTmemColumns = 512;
/// Tensor memory is allocated in units of this many columns.
constexpr std::uint32_t kTmemUnitColumns = 32;
constexpr int kTmemLaneShift = 16;
/// Each row of A, and each column of B, has this many bytes in a dense wgmma or tcgen05.mma.
constexpr int kProductDepthBytes = 32;

/// ptxas keeps the state of its routines for tcgen05.alloc in this range of each block's reserved
/// shared memory, which starts as zeros. A pair passes an allocation on through an mbarrier, at the
/// first address with ptxas 13.0 and at the second with 12.9. Both are initialised, since the other
/// word then only feeds checks that are not run.
constexpr std::uint32_t kAllocatorStateAddress = 0x40;
constexpr std::uint32_t kAllocatorStateBytes = 64;
constexpr std::array<std::uint32_t, 2> kAllocatorMbarriers = {0x48, 0x58};

/// The sources of tcgen05.mma. A is a 64-bit descriptor, or else a 32-bit address in tensor memory.
/// One word for each 32 lanes may follow, whose set bits keep those lanes of D as they are.
enum Tcgen05Source : std::uint8_t {
  kProductD,
  kProductA,
  kProductB,
  kProductDescriptor,
  kProductAdds,   ///< A predicate: whether D is added to the product.
  kProductScale,  ///< An immediate: D is first divided by 2 to this power.
  kProductLaneMasks
};

/// What the instruction descriptor of a tcgen05.mma says.
struct ProductDescriptor {
  Type a = Type::none, b = Type::none, sum = Type::none;
  int m = 0, n = 0;  ///< Of the whole product, which a pair shares.
  bool negates = false, saturates = false;
  bool transposes_a = false, transposes_b = false;
  /// Why the descriptor cannot be executed, as words that follow "gives tcgen05.mma"; else empty.
  std::string fault;
};
ProductDescriptor decode_product_descriptor(const Instruction& mma, std::uint32_t bits);

/// The part of a tcgen05.mma's descriptor that decides its time. It is the value of its trace
/// event.
struct ProductWork {
  enum class Format : std::uint8_t { of_kind, bf16, tf32 };

  int m = 0, n = 0;
  Format format = Format::of_kind;
  int count = 1;  ///< In PTX, each enabled lane issues the product.

  static ProductWork of(const ProductDescriptor& product, int count);
  Type input(const Instruction& mma) const;
  std::uint16_t pack() const;
  static ProductWork unpack(std::uint16_t value);
  /// As in a text trace: "m128n256", followed by ".bf16" or ".tf32" and by ".x2" where they apply.
  std::string text() const;
  static std::optional<ProductWork> parse(std::string_view text);
};

/// The rows, and the bytes of each, that a tcgen05.cp reads from shared memory.
struct CopyShape {
  int rows = 0, row_bytes = 0;
};
CopyShape copy_shape(TmemLayout layout);

/// The passes of a tcgen05.ld or tcgen05.st through its pipe, each of which moves two registers.
std::uint8_t tmem_passes(std::size_t registers);

/// Whether a block keeps its SM's permit to allocate tensor memory until it ends, so that no other
/// block can start there.
bool keeps_allocation_permit(const Program& program);

}  // namespace hgemmsim
