// Tensor memory, and the tensor cores that use it. No card has confirmed these rules: they follow
// from the code that ptxas makes of each tcgen05 instruction.
#include <fmt/format.h>

#include <array>

#include "sim/frontend/sass/translation.hpp"
#include "sim/isa/tcgen05.hpp"

namespace hgemmsim::sass {
namespace {

/// `tmem[UR4+0x10]`, or `gdesc[UR4]` and `idesc[UR4]`, which have no offset.
Address take_bracketed(Translation& t, std::string_view name) {
  const std::string_view whole = t.take_operand();
  std::string_view text = whole;
  // These ask the tensor core to keep A for the next product, which changes no value.
  for (const std::string_view hint : {".A_KEEP", ".A_REUSE"}) consume_suffix(text, hint);
  if (!consume_prefix(text, name)) refuse_operand(whole);
  Address address = parse_address(text, Space::shared);
  if (address.base.present()) refuse_operand(whole);
  if (!address.index.present()) address.index = Operand::immediate(0);
  return address;
}

Operand take_plain(Translation& t, std::string_view name, int words = 1) {
  const Address address = take_bracketed(t, name);
  if (address.offset != 0) t.refuse_form();
  return register_after(address.index, 0, words);
}

void take_tmem_address(Translation& t) {
  const Address address = take_bracketed(t, "tmem");
  t.out.sources = {address.index, Operand::immediate(static_cast<std::uint32_t>(address.offset))};
}

void act_once(Translation& t) {
  t.out.modifiers.once = true;
  t.out.modifiers.pair = t.take("2CTA");
}

/// `A, B, D, sparsity metadata, descriptor, [lane masks], adds, [scale]`
void product(Translation& t) {
  Instruction& out = t.out;
  act_once(t);
  if (t.take("WS")) throw Refusal{"tcgen05.mma.ws is not supported"};
  out.source_type = std::exchange(out.type, Type::none);
  const Operand a =
      t.peek().starts_with("tmem") ? take_plain(t, "tmem") : take_plain(t, "gdesc", 2);
  const Operand b = take_plain(t, "gdesc", 2);
  const Operand d = take_plain(t, "tmem");
  take_plain(t, "tmem");  // The descriptor says whether it is used, and execution then refuses it.
  const Operand descriptor = take_plain(t, "idesc");
  if (t.peek().starts_with("tmem")) throw Refusal{"block-scaled products are not supported"};
  const Operand masks = t.predicate_is_next() ? Operand{} : t.take_value(Type::u32);
  out.sources = {d, a, b, descriptor, t.take_predicate()};
  out.sources.push_back(t.has_operand() ? t.take_value(Type::u32) : Operand::immediate(0));
  for (int i = 0; masks.kind == Operand::Kind::reg && i < (out.modifiers.pair ? 8 : 4); ++i)
    out.sources.push_back(register_after(masks, i));
}

/// `[mbarrier], URZ, [mask]`
void utcbar(Translation& t) {
  Instruction& out = t.out;
  act_once(t);
  out.modifiers.after_products = true;
  out.modifiers.multicast = t.take("MULTICAST");
  out.address = parse_address(t.take_operand(), Space::shared);
  if (t.take_value(Type::u32) != Operand::immediate(0)) t.refuse_form();
  out.sources = {Operand::immediate(1),
                 out.modifiers.multicast ? t.take_value(Type::u32) : Operand::immediate(0)};
}

void utccp(Translation& t) {
  using enum TmemLayout;
  act_once(t);
  t.expect("T");
  t.expect("S");
  t.out.modifiers.tmem_layout =
      t.choose<TmemLayout>({{"128dp128bit", copy_128x128b},
                            {"2x64dp128bit_lw02_lw13", copy_64x128b_02_13},
                            {"2x64dp128bit_lw01_lw23", copy_64x128b_01_23},
                            {"4x32dp128bit", copy_32x128b}})
          .value_or(copy_128x256b);
  take_tmem_address(t);
  t.out.sources.push_back(take_plain(t, "gdesc", 2));
}

/// Takes the shape of LDTM or STTM, and returns the number of its registers.
int take_fragment_shape(Translation& t, std::string_view packing) {
  using enum TmemLayout;
  using Shape = std::pair<TmemLayout, int>;
  auto [layout, words] = t.choose<Shape>({{"16dp64bit", {warp_16x64b, 1}},
                                          {"16dp128bit", {warp_16x128b, 2}},
                                          {"16dp256bit", {warp_16x256b, 4}},
                                          {"16dp32bit_t0_t15", {lower_16x32b, 1}},
                                          {"16dp32bit_t16_t31", {upper_16x32b, 1}}})
                             .value_or(Shape{warp_32x32b, 1});
  for (int repeats = 2; repeats <= 128; repeats *= 2) {
    if (t.take(fmt::format("x{}", repeats))) words *= repeats;
  }
  if (words > 128) t.refuse_form();
  t.out.modifiers.tmem_layout = layout;
  t.out.modifiers.packs_halves = t.take(packing);
  t.out.passes = tmem_passes(words);
  return words;
}

void ldtm(Translation& t) {
  Instruction& out = t.out;
  t.result_words(take_fragment_shape(t, "PACK16BIT"));
  take_tmem_address(t);
  out.sources.push_back(Operand::immediate(0));
  if (out.modifiers.tmem_layout == TmemLayout::upper_16x32b)
    out.sources.insert(out.sources.end(), out.destinations.begin(), out.destinations.end());
}

void sttm(Translation& t) {
  const int words = take_fragment_shape(t, "EXPAND16BIT");
  take_tmem_address(t);
  t.out.sources.push_back(Operand::immediate(0));
  t.source_words(words);
}

/// An atomic on the SM's map of tensor memory, which has a bit for each unit.
void utcatomsws(Translation& t) {
  Instruction& out = t.out;
  if (t.take("AND")) {
    out.opcode = Opcode::tmem_dealloc;
    if (t.take_result().present()) t.refuse_form();
  } else {
    t.expect("FIND_AND_SET");
    t.expect("ALIGN");
    out.modifiers.pair = t.take("2CTA");
    const Operand found = t.take_predicate_result();
    out.destinations = {t.take_result(), found};
  }
  t.sources(1, Type::u32);
}

void uvirtcount(Translation& t) {
  t.expect("DEALLOC");
  t.expect("SMPOOL");
  t.take_value(Type::u32);
}

constexpr std::array kTcgen05Rules = {
    Rule{"UTCHMMA", Opcode::tcgen05_mma, Type::f16, product},
    Rule{"UTCQMMA", Opcode::tcgen05_mma, Type::e4m3, product},
    Rule{"UTCIMMA", Opcode::tcgen05_mma, Type::s8, product},
    Rule{"UTCBAR", Opcode::mbarrier_arrive, Type::none, utcbar},
    Rule{"UTCCP", Opcode::tmem_cp, Type::none, utccp},
    Rule{"LDTM", Opcode::tmem_ld, Type::none, ldtm},
    Rule{"STTM", Opcode::tmem_st, Type::none, sttm},
    Rule{"UTCATOMSWS", Opcode::tmem_alloc, Type::none, utcatomsws},
    Rule{"UVIRTCOUNT", Opcode::tmem_relinquish, Type::none, uvirtcount},
};

}  // namespace

std::span<const Rule> tcgen05_rules() { return kTcgen05Rules; }

}  // namespace hgemmsim::sass
