// tensormap.replace and tensormap.cp_fenceproxy. As in machine code, they become plain accesses to
// the words of a TMA descriptor.
#include "sim/frontend/ptx/lower/instructions.hpp"
#include "sim/isa/tensor_map.hpp"
#include "sim/isa/tensor_map_fields.hpp"

namespace hgemmsim::ptx {
namespace {

namespace field = tensor_map_field;

Node& emit_word_access(Lowering& in, Opcode opcode, const Address& address) {
  Node& node = in.emit(opcode, Type::u32);
  node.address = address;
  node.access_bytes = sizeof(std::uint32_t);
  return node;
}

Operand load_word(Lowering& in, const Address& address) {
  const Operand word = in.temporary(Type::u32);
  emit_word_access(in, Opcode::ld, address).destinations = {word};
  return word;
}

/// Writes the fields of the descriptor at one address.
class DescriptorEditor {
 public:
  DescriptorEditor(Lowering& in, const Address& descriptor) : in_(in), descriptor_(descriptor) {}

  void set(field::Field at, Operand value) const {
    Address word = descriptor_;
    word.offset += std::int64_t{4} * at.word;
    if (at.bits < 32) {
      const Operand kept = in_.mask(load_word(in_, word), ~at.mask());
      const Operand placed = in_.mask(in_.shift_left(value, at.shift), at.mask());
      value = in_.compute(Opcode::bit_or, Type::u32, {kept, placed});
    }
    emit_word_access(in_, Opcode::st, word).sources = {value};
  }

  /// ptxas leaves field::kRoundToTf32 as it is for the other types, and so does this.
  void set_type(std::uint64_t code) const {
    if (code >= field::kTf32Code) {
      set(field::kRoundToTf32, literal(1));
      code = code == field::kTf32Code ? field::kF32Code : field::kF32FtzCode;
    }
    set(field::kType, literal(code));
  }

  void set_stride(int dim, const Operand& bytes) const {
    const Operand high = word_of(bytes, 1);
    const Operand from_high = in_.shift_left(high, 28);
    set(field::stride_low(dim), in_.add(in_.shift_right(word_of(bytes, 0), 4), from_high));
    set(field::stride_high(dim), in_.shift_right(high, 4));
  }

 private:
  Lowering& in_;
  Address descriptor_;
};

/// The fields that take a dimension and a value.
void replace_dimension_field(Lowering& in, const DescriptorEditor& editor, std::string_view name) {
  in.expect_terms(3);
  const bool is_stride = name == "global_stride";
  const auto dim =
      static_cast<int>(Lowering::count(in.term(1), kMaxTensorRank - (is_stride ? 2 : 1)));
  if (is_stride) return editor.set_stride(dim + 1, in.source(in.term(2), Type::u64));
  field::Field at = field::element_stride(dim);
  if (name == "box_dim") at = field::box(dim);
  if (name == "global_dim") at = field::extent(dim);
  editor.set(at, in.add(in.source(in.term(2), Type::u32), literal(~0U)));
}

void lower_replace(Lowering& in) {
  for (const std::string_view suffix : {"tile", "b1024"}) in.suffixes.expect(suffix);
  const std::string_view name = in.suffixes.expect_one_of(
      {"global_address", "rank", "box_dim", "global_dim", "global_stride", "element_stride",
       "elemtype", "interleave_layout", "swizzle_mode", "fill_mode"});
  in.suffixes.expect(name == "global_address" || name == "global_stride" ? "b64" : "b32");
  const Space space = in.suffixes.space({Space::global, Space::shared});
  in.expect_terms(2, 3);
  const DescriptorEditor editor(in, in.address(in.term(0), space));
  if (name.ends_with("_dim") || name.ends_with("_stride"))
    return replace_dimension_field(in, editor, name);

  in.expect_terms(2);
  const Term& value = in.term(1);
  if (name == "global_address") {
    const Operand address = in.source(value, Type::u64);
    editor.set(field::kAddressLow, word_of(address, 0));
    editor.set(field::kAddressHigh, word_of(address, 1));
  } else if (name == "rank") {
    editor.set(field::kRank, in.source(value, Type::u32));
  } else if (name == "elemtype") {
    editor.set_type(Lowering::count(value, field::kTf32FtzCode));
  } else if (name == "interleave_layout") {
    editor.set(field::kInterleave, literal(Lowering::count(value, 2)));
  } else if (name == "swizzle_mode") {
    editor.set(field::kSwizzle, literal(Lowering::count(value, 3)));
  } else {
    editor.set(field::kFill, literal(Lowering::count(value, 1)));
  }
}

/// Each lane of the warp moves one word from shared to global memory, by an atomic exchange.
void lower_copy_and_fence(Lowering& in) {
  for (const std::string_view suffix :
       {"global", "shared::cta", "tensormap::generic", "release", "sync", "aligned"})
    in.suffixes.expect(suffix);
  in.suffixes.expect_one_of({"cta", "cluster", "gpu", "sys"});
  in.expect_terms(3);
  if (Lowering::count(in.term(2), kTensorMapBytes) != kTensorMapBytes)
    throw Refusal{"the size must be 128"};
  const Operand lane = in.special(SpecialRegister::laneid);
  const auto word_of_lane = [&](std::size_t term, Space space, Type type) {
    Address address = in.address(in.term(term), space);
    const Operand base = address.base.present() ? address.base : literal(0, type);
    address.base = in.offset(base, lane, literal(4));
    return address;
  };
  const Operand word = load_word(in, word_of_lane(1, Space::shared, Type::u32));
  Node& exchange = emit_word_access(in, Opcode::atom, word_of_lane(0, Space::global, Type::u64));
  exchange.sources = {word};
  exchange.modifiers.reduction = Reduction::exchange;
  exchange.modifiers.strong = exchange.is_volatile = true;
}

}  // namespace

void lower_tensormap(Lowering& in) {
  in.require(Feature::tma);
  in.suffixes.expect_one_of({"replace", "cp_fenceproxy"}) == "replace" ? lower_replace(in)
                                                                       : lower_copy_and_fence(in);
}

}  // namespace hgemmsim::ptx
