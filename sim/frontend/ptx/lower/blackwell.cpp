// tcgen05 and cluster launch control.
#include <fmt/format.h>

#include <array>
#include <bit>

#include "sim/frontend/ptx/lower/instructions.hpp"
#include "sim/frontend/ptx/lower/mma.hpp"
#include "sim/isa/tcgen05.hpp"

namespace hgemmsim::ptx {
namespace {

constexpr int kUnitShift = std::countr_zero(kTmemUnitColumns);

/// The register and the offset of `[address]` in tensor memory.
Operands tmem_address(Lowering& in, const Term& term) {
  const Address address = in.address(term, Space::shared);
  return {address.base.present() ? address.base : literal(0),
          literal(static_cast<std::uint32_t>(address.offset))};
}

Operand tmem_address_value(Lowering& in, const Term& term) {
  const Operands parts = tmem_address(in, term);
  return parts[1] == literal(0) ? parts[0] : in.add(parts[0], parts[1]);
}

/// Both blocks of a pair execute it, and each finds the same columns free.
void lower_allocation(Lowering& in) {
  take_whole_warp(in.suffixes);
  in.suffixes.expect("b32");
  in.suffixes.space({Space::shared});
  in.expect_terms(2);
  const Operand units = in.shift_right(in.source(in.term(1), Type::u32), kUnitShift);
  const Operand first = in.temporary(Type::u32);
  in.emit(Opcode::tmem_alloc, Type::none, {first}, {units});
  const Operand column = in.shift_left(first, kUnitShift);
  const Address slot = in.address(in.term(0), Space::shared);
  Node& store = in.emit(Opcode::st, Type::u32, {}, {column});
  store.address = slot;
  store.access_bytes = 4;
}

void lower_deallocation(Lowering& in) {
  take_whole_warp(in.suffixes);
  in.suffixes.expect("b32");
  in.expect_terms(2);
  const Operand first =
      in.shift_right(in.mask(in.source(in.term(0), Type::u32), 0xffff), kUnitShift);
  const Operand units = in.shift_right(in.source(in.term(1), Type::u32), kUnitShift);
  const Operand freed = in.compute(Opcode::bmsk, Type::u32, {first, units});
  in.emit(Opcode::tmem_dealloc, Type::none, {}, {in.compute(Opcode::bit_not, Type::u32, {freed})});
}

void lower_fragment_access(Lowering& in, bool loads) {
  using enum TmemLayout;
  take_whole_warp(in.suffixes);
  in.suffixes.expect("b32");
  constexpr auto kShapes =
      std::to_array<std::string_view>({"32x32b", "16x64b", "16x128b", "16x256b", "16x32bx2"});
  constexpr std::array kLayouts = {warp_32x32b, warp_16x64b, warp_16x128b, warp_16x256b,
                                   split_16x32b};
  constexpr std::array kWords = {1, 1, 2, 4, 1};
  const std::optional<std::size_t> shape = in.suffixes.choose<std::size_t>(kShapes);
  if (!shape) throw Refusal{"lacks a supported shape"};
  constexpr auto kRepeats =
      std::to_array<std::string_view>({"x1", "x2", "x4", "x8", "x16", "x32", "x64", "x128"});
  const std::optional<int> doublings = in.suffixes.choose<int>(kRepeats);
  const int words = doublings ? kWords[*shape] << *doublings : 0;
  if (words == 0 || words > 128) throw Refusal{"must move from 1 to 128 registers"};

  const bool splits = kLayouts[*shape] == split_16x32b;
  in.expect_terms(splits ? 3 : 2);
  Operands sources = tmem_address(in, in.term(loads ? 1 : 0));
  sources.push_back(literal(splits ? Lowering::count(in.term(loads ? 2 : 1), kTmemColumns) : 0));
  for (const Operand& word :
       loads ? Operands{} : in.sources(in.term(in.term_count() - 1), Type::u32, words))
    sources.push_back(word);
  Node& node = in.emit(loads ? Opcode::tmem_ld : Opcode::tmem_st, Type::none,
                       loads ? in.destinations(in.term(0), Type::u32, words) : Operands{}, sources);
  node.modifiers.tmem_layout = kLayouts[*shape];
  node.modifiers.packs_halves = in.suffixes.accept(loads ? "pack::16b" : "unpack::16b");
}

TmemLayout take_copy_shape(Suffixes& suffixes) {
  using enum TmemLayout;
  const std::string_view shape =
      suffixes.expect_one_of({"128x256b", "128x128b", "64x128b", "32x128b"});
  if (shape == "32x128b") {
    suffixes.expect("warpx4");
    return copy_32x128b;
  }
  if (shape != "64x128b") return shape == "128x256b" ? copy_128x256b : copy_128x128b;
  return suffixes.expect_one_of({"warpx2::02_13", "warpx2::01_23"}) == "warpx2::02_13"
             ? copy_64x128b_02_13
             : copy_64x128b_01_23;
}

void lower_copy(Lowering& in, bool pair) {
  in.expect_terms(2);
  Operands sources = tmem_address(in, in.term(0));
  sources.push_back(in.source(in.term(1), Type::u64));
  in.emit(Opcode::tmem_cp, Type::none, {}, sources).modifiers = {
      .tmem_layout = take_copy_shape(in.suffixes), .pair = pair};
}

/// `[D], A, B, descriptor, [{lane masks}], adds, [scale]`
void lower_product(Lowering& in, bool pair) {
  if (in.suffixes.has("block_scale") || in.suffixes.has("kind::mxf8f6f4") ||
      in.suffixes.has("kind::mxf4") || in.suffixes.has("kind::mxf4nvf4"))
    throw Refusal{"block-scaled products are not supported"};
  for (const char* form : {"sp", "ws"}) {
    if (in.suffixes.has(form)) throw Refusal{fmt::format("tcgen05.mma.{} is not supported", form)};
  }
  // These ask the tensor core to keep A for the next product, which changes no value.
  in.suffixes.accept_one_of({"collector::a::fill", "collector::a::use", "collector::a::lastuse",
                             "collector::a::discard"});
  const std::string_view kind =
      in.suffixes.expect_one_of({"kind::f16", "kind::tf32", "kind::f8f6f4", "kind::i8"});
  in.expect_terms(5, 7);
  const bool has_masks = in.is_vector(in.term(4));
  const std::size_t adds = has_masks ? 5 : 4;
  in.expect_terms(adds + 1, adds + 2);
  Operands sources = {
      tmem_address_value(in, in.term(0)),
      in.term(1).kind == Term::Kind::address ? tmem_address_value(in, in.term(1))
                                             : in.source(in.term(1), Type::u64),
      in.source(in.term(2), Type::u64),
      in.source(in.term(3), Type::u32),
      in.source(in.term(adds), Type::pred),
      literal(in.term_count() > adds + 1 ? Lowering::count(in.term(adds + 1), 15) : 0)};
  for (const Operand& mask :
       has_masks ? in.sources(in.term(4), Type::u32, pair ? 8 : 4) : Operands{})
    sources.push_back(mask);
  Node& node = in.emit(Opcode::tcgen05_mma, Type::none, {}, sources);
  node.source_type =
      kind == "kind::i8" ? Type::s8 : (kind == "kind::f8f6f4" ? Type::e4m3 : Type::f16);
  node.modifiers.pair = pair;
}

void lower_commit(Lowering& in, bool pair) {
  for (const std::string_view suffix : {"mbarrier::arrive::one", "b64"}) in.suffixes.expect(suffix);
  in.suffixes.space({Space::shared});
  const bool multicast = in.suffixes.accept("multicast::cluster");
  in.expect_terms(multicast ? 2 : 1);
  const Operand ranks = multicast ? in.source(in.term(1), Type::u16) : literal(0);
  const Address mbarrier = in.address(in.term(0), Space::shared);
  Node& node = in.emit(Opcode::mbarrier_arrive, Type::none, {}, {literal(1), ranks});
  node.address = mbarrier;
  node.modifiers = {.pair = pair, .after_products = true, .multicast = multicast};
}

void lower_tcgen05(Lowering& in) {
  in.require(Feature::tcgen05);
  const bool pair = take_pair(in.suffixes);
  if (in.suffixes.has("shift")) throw Refusal{"tcgen05.shift is not supported"};
  const std::string_view action = in.suffixes.expect_one_of(
      {"alloc", "dealloc", "relinquish_alloc_permit", "ld", "st", "cp", "mma", "commit", "wait::ld",
       "wait::st", "fence::before_thread_sync", "fence::after_thread_sync"});
  if (action == "alloc") return lower_allocation(in);
  if (action == "dealloc") return lower_deallocation(in);
  if (action == "ld" || action == "st") return lower_fragment_access(in, action == "ld");
  if (action == "cp") return lower_copy(in, pair);
  if (action == "mma") return lower_product(in, pair);
  if (action == "commit") return lower_commit(in, pair);
  in.expect_terms(0);
  if (!action.starts_with("fence")) take_whole_warp(in.suffixes);
  // As in SASS, the fences and waits leave no instruction: a scoreboard guards each loaded
  // register.
  if (action.starts_with("relinquish")) in.emit(Opcode::tmem_relinquish);
}

void lower_work_request(Lowering& in) {
  for (const std::string_view suffix : {"async", "mbarrier::complete_tx::bytes"})
    in.suffixes.expect(suffix);
  in.suffixes.space({Space::shared});
  const Address response = in.address(in.term(0), Space::shared);
  const Address mbarrier = in.address(in.term(1), Space::shared);
  Node& node = in.emit(Opcode::cluster_cancel);
  node.copy_to = response;
  node.address = mbarrier;
  node.modifiers.multicast = in.suffixes.accept("multicast::cluster::all");
}

/// Reads the fields of a WorkResponse.
void lower_response_query(Lowering& in) {
  const Operands response = in.sources(in.term(1), Type::u64, 2);
  if (in.suffixes.accept("is_canceled")) {
    in.suffixes.expect("pred");
    const Operand found = in.mask(word_of(response[1], 0), 1);
    return in.copy(in.destination(in.term(0), Type::pred),
                   in.compare(Compare::ne, Type::u32, found, literal(0)));
  }
  in.suffixes.expect("b32");
  const Operand y_and_z = word_of(response[0], 1);
  const Operands block = {word_of(response[0], 0), in.mask(y_and_z, 0xffff),
                          in.shift_right(y_and_z, 16)};
  const std::string_view field = in.suffixes.expect_one_of(
      {"get_first_ctaid", "get_first_ctaid::x", "get_first_ctaid::y", "get_first_ctaid::z"});
  if (field != "get_first_ctaid")
    return in.copy(in.destination(in.term(0), Type::u32), block[field.back() - 'x']);
  in.suffixes.expect("v4");
  const std::vector<Term> results = in.elements(in.term(0), 4);
  for (std::size_t i = 0; i < block.size(); ++i) {
    if (results[i].name != "_") in.copy(in.destination(results[i], Type::u32), block[i]);
  }
}

void lower_launch_control(Lowering& in) {
  in.require(Feature::cluster_launch_control);
  in.suffixes.expect("b128");
  in.expect_terms(2);
  const bool requests = in.suffixes.expect_one_of({"try_cancel", "query_cancel"}) == "try_cancel";
  requests ? lower_work_request(in) : lower_response_query(in);
}

}  // namespace

std::span<const Rule> blackwell_rules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {"tcgen05", lower_tcgen05},
      {"clusterlaunchcontrol", lower_launch_control},
  });
  return kRules;
}

}  // namespace hgemmsim::ptx
