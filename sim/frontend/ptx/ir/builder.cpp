#include "sim/frontend/ptx/ir/builder.hpp"

#include <utility>

#include "sim/frontend/ptx/ir/integers.hpp"

namespace hgemmsim::ptx {
namespace {

Type copy_type(const Operand& destination) {
  if (destination.kind == Operand::Kind::predicate) return Type::pred;
  return unsigned_type(32 * destination.words);
}

}  // namespace

Operand literal(std::uint64_t value, Type type) {
  return Operand::immediate(type == Type::pred ? value : truncate_to(type, value),
                            type_words(type));
}

void rewrite(Node& node, Opcode opcode, Type type, Operands sources, Modifiers modifiers) {
  Node rewritten;
  rewritten.opcode = opcode;
  rewritten.type = type;
  rewritten.modifiers = modifiers;
  rewritten.guard = node.guard;
  rewritten.destinations = std::move(node.destinations);
  rewritten.sources = std::move(sources);
  rewritten.source = node.source;
  rewritten.listing_line = node.listing_line;
  rewritten.text = node.text;
  node = std::move(rewritten);
}

void rewrite_as_copy(Node& node, const Operand& source) {
  rewrite(node, Opcode::mov, copy_type(node.destinations[0]), {source});
}

Operand Builder::temporary(Type type) {
  return function_.add_register({.bits = static_cast<std::uint8_t>(type_bits(type))});
}

Operands Builder::temporaries(std::size_t count) {
  Operands result(count);
  for (Operand& operand : result) operand = temporary(Type::u32);
  return result;
}

Node& Builder::emit(Opcode opcode, Type type, Operands destinations, Operands sources) {
  Node& node = *nodes_.emplace(position_);
  node.opcode = opcode;
  node.type = type;
  node.destinations = std::move(destinations);
  node.sources = std::move(sources);
  node.source = origin_.source;
  node.listing_line = origin_.listing_line;
  node.text = origin_.text;
  return node;
}

Operand Builder::compute(Opcode opcode, Type type, Operands sources, Modifiers modifiers) {
  const Operand result = temporary(modifiers.product == Product::wide ? widened(type) : type);
  emit(opcode, type, {result}, std::move(sources)).modifiers = modifiers;
  return result;
}

void Builder::copy(const Operand& destination, const Operand& source) {
  emit(Opcode::mov, copy_type(destination), {destination}, {source});
}

Operand Builder::special(SpecialRegister name) {
  return compute(Opcode::mov, Type::u32, {Operand::special(name)});
}

Operand Builder::add(const Operand& a, const Operand& b, Type type) {
  return compute(Opcode::add, type, {a, b});
}

Operand Builder::multiply_add(const Operand& a, const Operand& b, const Operand& c) {
  return compute(Opcode::mad, Type::u32, {a, b, c});
}

Operand Builder::offset(const Operand& base, const Operand& index, const Operand& scale) {
  // A separate multiply and add, so that the multiply alone can be hoisted out of a loop.
  const Product product = base.words == 2 ? Product::wide : Product::low;
  return add(base, compute(Opcode::mul, Type::u32, {index, scale}, {.product = product}),
             unsigned_type(32 * base.words));
}

Operand Builder::mask(const Operand& a, std::uint32_t bits) {
  return compute(Opcode::bit_and, Type::u32, {a, literal(bits)});
}

Operand Builder::shift_left(const Operand& a, int distance) {
  return compute(Opcode::shl, Type::u32, {a, literal(distance)});
}

Operand Builder::shift_right(const Operand& a, int distance) {
  return compute(Opcode::shr, Type::u32, {a, literal(distance)});
}

Operand Builder::permute(const Operand& a, const Operand& b, std::uint32_t selector) {
  return compute(Opcode::prmt, Type::u32, {a, b, literal(selector)});
}

Operand Builder::compare(Compare how, Type type, const Operand& a, const Operand& b) {
  const Operand result = temporary(Type::pred);
  Node& node = emit(Opcode::setp, Type::none, {result}, {a, b});
  node.source_type = type;
  node.modifiers.compare = how;
  return result;
}

Operand Builder::select(const Operand& condition, const Operand& if_true, const Operand& if_false) {
  return compute(Opcode::selp, Type::u32, {if_true, if_false, condition});
}

Operand Builder::convert(Type to, Type from, const Operand& a, Modifiers modifiers) {
  const Operand result = compute(Opcode::cvt, to, {a}, modifiers);
  std::prev(position_)->source_type = from;
  return result;
}

Operand Builder::round_pair(const Operand& low, const Operand& high) {
  const Operand result = temporary(Type::f16x2);
  emit(Opcode::cvt, Type::f16x2, {result}, {high, low}).source_type = Type::f32;
  return result;
}

Operand Builder::widen_half(const Operand& pair, int half) {
  return convert(Type::f32, Type::f16, element({pair}, half, 2));
}

Operand Builder::shuffle(const Operand& a, const Operand& lane) {
  return compute(Opcode::shfl, Type::u32, {a, lane, literal(31)});
}

Operand Builder::element(const Operands& words, int index, int bytes) {
  const Operand& word = words[index * bytes / 4];
  const int first_byte = index * bytes % 4;
  if (first_byte == 0) return word;
  return bytes == 2 ? permute(word, word, kHighHalfTwice) : shift_right(word, 8 * first_byte);
}

Operands Builder::pack(Operands elements, int bytes) {
  constexpr std::uint32_t kBothLowBytes = 0x0040;
  for (; bytes < 4 && elements.size() > 1; bytes *= 2) {
    for (std::size_t i = 0; i < elements.size() / 2; ++i) {
      elements[i] = permute(elements[2 * i], elements[2 * i + 1],
                            bytes == 1 ? kBothLowBytes : kBothLowHalves);
    }
    elements.resize(elements.size() / 2);
  }
  return elements;
}

Operand Builder::join_words(const Operand& low, const Operand& high) {
  const Operand upper =
      compute(Opcode::shl, Type::u64, {convert(Type::u64, Type::u32, high), literal(32)});
  return add(upper, convert(Type::u64, Type::u32, low), Type::u64);
}

}  // namespace hgemmsim::ptx
