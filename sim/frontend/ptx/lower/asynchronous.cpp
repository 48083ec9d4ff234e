// mbarriers, bulk and tensor copies, and clusters.
#include <array>

#include "sim/frontend/ptx/lower/instructions.hpp"
#include "sim/isa/assembly_names.hpp"
#include "sim/isa/cluster.hpp"
#include "sim/isa/types.hpp"

namespace hgemmsim::ptx {
namespace {

constexpr std::uint64_t kMaxBulkGroups = 63;
constexpr std::uint64_t kMaxRegisterLimit = 256;

/// The low word of a generic address in the shared window is the shared address.
Address take_mbarrier(Lowering& in, std::size_t term) {
  in.suffixes.space({Space::shared});
  in.suffixes.type(type_set(Type::u64));
  return in.address(in.term(term), Space::shared);
}

Node& emit_arrival(Lowering& in, const Address& address, const Operand& arrivals,
                   const Operand& bytes) {
  Node& node = in.emit(Opcode::mbarrier_arrive, Type::none, {}, {arrivals, bytes});
  node.address = address;
  return node;
}

void lower_arrive(Lowering& in, bool drop) {
  const bool expects = in.suffixes.accept_one_of({"expect_tx", "noComplete"}) == "expect_tx";
  in.expect_terms(expects ? 3 : 2, 3);
  const Operand last = in.term_count() == 3 ? in.source(in.term(2), Type::u32) : literal(1);
  Node& node = emit_arrival(in, take_mbarrier(in, 1), expects ? literal(1) : last,
                            expects ? last : literal(0));
  node.modifiers.drop = drop;
  if (in.term(0).name != "_") node.destinations = {in.destination(in.term(0), Type::u64)};
}

/// The suspend-time hint of a try_wait is dropped: the GPU's description sets the time limit.
void lower_mbarrier_wait(Lowering& in, Opcode opcode) {
  in.expect_terms(3, opcode == Opcode::mbarrier_try ? 4 : 3);
  const Operand phase = in.suffixes.accept("parity")
                            ? in.shift_left(in.source(in.term(2), Type::u32), 31)
                            : word_of(in.source(in.term(2), Type::u64), 1);
  const Address address = take_mbarrier(in, 1);
  in.emit(opcode, Type::none, {in.destination(in.term(0), Type::pred)}, {phase}).address = address;
}

void lower_mbarrier(Lowering& in) {
  in.require(Feature::mbarrier);
  const std::string_view action =
      in.suffixes.expect_one_of({"init", "inval", "arrive", "arrive_drop", "try_wait", "test_wait",
                                 "expect_tx", "complete_tx"});
  in.suffixes.accept_one_of({"relaxed", "acquire", "release"});
  in.suffixes.accept_one_of({"cta", "cluster"});
  if (action.starts_with("arrive")) return lower_arrive(in, action == "arrive_drop");
  if (action.ends_with("wait")) {
    return lower_mbarrier_wait(in,
                               action == "try_wait" ? Opcode::mbarrier_try : Opcode::mbarrier_test);
  }
  in.expect_terms(action == "inval" ? 1 : 2);
  const Address address = take_mbarrier(in, 0);
  if (action == "inval") {
    in.emit(Opcode::nop);
    return;
  }
  const Operand count = in.source(in.term(1), Type::u32);
  if (action == "init") {
    in.emit(Opcode::mbarrier_init, Type::u32, {}, {count}).address = address;
  } else {
    emit_arrival(in, address, literal(0),
                 action == "expect_tx" ? count : in.compute(Opcode::neg, Type::s32, {count}));
  }
}

Space take_copy_space(Suffixes& suffixes) {
  const auto name = suffixes.expect_one_of({"global", "shared::cta", "shared::cluster"});
  return name == "global" ? Space::global : Space::shared;
}

Operand value_of_address(Lowering& in, const Term& term) {
  const Address address = in.address(term, Space::shared);
  const Operand offset = literal(address.offset);
  return address.base.present() ? in.add(address.base, offset) : offset;
}

/// Reads [map, {coordinates}], and appends the coordinates to `sources`.
Address take_tensor(Lowering& in, Term term, Operands& sources) {
  const int dimensions = in.suffixes.expect_one_of({"1d", "2d", "3d", "4d", "5d"}).front() - '0';
  in.suffixes.accept("tile");
  if (term.kind != Term::Kind::address || term.items.size() != 2) {
    throw Refusal{"a tensor must be [map, {coordinates}]"};
  }
  for (const Operand& coordinate : in.sources(term.items[1], Type::s32, dimensions)) {
    sources.push_back(coordinate);
  }
  term.items.pop_back();
  Address map = in.address(term, Space::generic);
  if (map.space == Space::constant)
    map = {.base = map.base, .offset = map.offset + static_cast<std::int64_t>(kConstantVariables)};
  map.space = Space::global;
  return map;
}

/// Parses the operation and type of a bulk reduction. A tensor copy's type is in its tensor map.
void take_bulk_reduction(Suffixes& suffixes, Node& node) {
  // In the order of Reduction.
  constexpr auto kOperations =
      spelling::names("add", "min", "max", "inc", "dec", "and", "or", "xor");
  const std::optional<Reduction> operation = suffixes.choose<Reduction>(kOperations);
  if (!operation) throw Refusal{"lacks a supported operation"};
  node.modifiers.accumulate = true;
  node.modifiers.reduction = *operation;
  if (node.opcode == Opcode::cp_tensor) return;
  node.type = suffixes.type(kWholeRegisterTypes | kRealTypes | type_set(Type::f16, Type::bf16));
  if (is_half(node.type)) suffixes.accept("noftz");
}

void lower_bulk_transfer(Lowering& in) {
  const bool tensor = in.suffixes.accept("tensor");
  const Space to = take_copy_space(in.suffixes);
  const Space from = take_copy_space(in.suffixes);
  if (to == from && (tensor || to == Space::global)) throw Refusal{"cannot copy within that space"};
  const bool signals = to == Space::shared;
  in.suffixes.expect(signals ? "mbarrier::complete_tx::bytes" : "bulk_group");
  const bool multicasts = signals && in.suffixes.accept("multicast::cluster");
  const std::size_t barrier_term = tensor ? 2 : 3;
  in.expect_terms(barrier_term + (signals ? 1 : 0) + (multicasts ? 1 : 0));

  Operands sources(2);
  if (signals) sources[0] = value_of_address(in, in.term(barrier_term));
  if (multicasts) sources[1] = in.mask(in.source(in.term(barrier_term + 1), Type::u16), 0xffff);
  if (!tensor) sources.push_back(in.shift_right(in.source(in.term(2), Type::u32), 4));
  const auto place = [&](std::size_t term, Space space) {
    return tensor && space == Space::global ? take_tensor(in, in.term(term), sources)
                                            : in.address(in.term(term), space);
  };
  const Address destination = place(0, to);
  const Address source = place(1, from);
  Node& node = in.emit(tensor ? Opcode::cp_tensor : Opcode::cp_bulk, Type::none, {}, sources);
  node.address = source;
  node.copy_to = destination;
  node.modifiers.pair = tensor && signals && take_pair(in.suffixes);
  if (in.suffixes.accept("reduce")) take_bulk_reduction(in.suffixes, node);
}

/// The prefetch itself is not modelled, but its tensor map and coordinates are validated.
void lower_tensor_prefetch(Lowering& in) {
  Operands sources = {{}, literal(0)};
  const Address map = take_tensor(in, in.term(0), sources);
  const Operand offset = literal(map.offset, Type::u64);
  sources[0] = map.base.present() ? in.add(map.base, offset, Type::u64) : offset;
  in.emit(Opcode::nop, Type::none, {}, sources);
}

void lower_mapa(Lowering& in) {
  in.require(Feature::clusters);
  in.suffixes.accept("shared::cluster");
  const Type type = in.suffixes.type(type_set(Type::u32, Type::u64));
  in.expect_terms(3);
  const Operand address = in.source(in.term(1), type);
  const Operand block = in.multiply_add(in.source(in.term(2), Type::u32), literal(1U << kRankShift),
                                        literal(kMappedAddress));
  const Operand low = in.add(in.mask(word_of(address, 0), kSharedOffsetMask), block);
  in.copy(in.destination(in.term(0), type),
          type == Type::u64 ? in.join_words(low, word_of(address, 1)) : low);
}

void lower_getctarank(Lowering& in) {
  in.require(Feature::clusters);
  in.suffixes.accept("shared::cluster");
  const Type type = in.suffixes.type(type_set(Type::u32, Type::u64));
  in.expect_terms(2);
  in.copy(in.destination(in.term(0), Type::u32),
          rank_of_address(in, word_of(in.source(in.term(1), type), 0)));
}

void lower_setmaxnreg(Lowering& in) {
  in.require(Feature::clusters);
  const bool increases = in.suffixes.expect_one_of({"inc", "dec"}) == "inc";
  for (const std::string_view suffix : {"sync", "aligned", "u32"}) in.suffixes.expect(suffix);
  in.expect_terms(1);
  in.emit(Opcode::setmaxnreg, Type::none, {},
          {literal(Lowering::count(in.term(0), kMaxRegisterLimit))})
      .modifiers.register_change = increases ? RegisterChange::increase : RegisterChange::decrease;
}

/// Launches never overlap in the simulator, so there is no other grid to wait for or to start.
void lower_griddepcontrol(Lowering& in) {
  in.suffixes.expect_one_of({"wait", "launch_dependents"});
  in.expect_terms(0);
  in.emit(Opcode::nop);
}

}  // namespace

void lower_bulk_copy(Lowering& in) {
  in.require(Feature::tma);
  in.drop_cache_hints();
  if (in.suffixes.accept("commit_group")) {
    in.expect_terms(0);
    in.emit(Opcode::cp_bulk_commit);
  } else if (in.suffixes.accept("wait_group")) {
    in.suffixes.accept("read");
    in.expect_terms(1);
    in.emit(Opcode::cp_bulk_wait, Type::none, {},
            {literal(Lowering::count(in.term(0), kMaxBulkGroups))});
  } else if (in.suffixes.accept("prefetch")) {
    for (const std::string_view suffix : {"L2", "global"}) in.suffixes.expect(suffix);
    const bool tensor = in.suffixes.accept("tensor");
    in.expect_terms(tensor ? 1 : 2);
    if (tensor) lower_tensor_prefetch(in);
  } else {
    lower_bulk_transfer(in);
  }
}

/// Without .noinc, the instruction increments the pending count before it arrives: a net count of
/// 0.
void lower_arrival_after_copies(Lowering& in) {
  in.suffixes.expect("arrive");
  in.expect_terms(1);
  const Operand arrivals = literal(in.suffixes.accept("noinc") ? 1 : 0);
  emit_arrival(in, take_mbarrier(in, 0), arrivals, literal(0)).modifiers.after_copies = true;
}

void complete_bytes(Lowering& in, const Term& address, int bytes) {
  in.require(Feature::clusters);
  emit_arrival(in, in.address(address, Space::shared), literal(0), literal(-bytes));
}

bool take_pair(Suffixes& suffixes) {
  return suffixes.accept_one_of({"cta_group::1", "cta_group::2"}) == "cta_group::2";
}

Operand rank_of_address(Lowering& build, const Operand& address) {
  if (build.addresses_name_rank())
    return build.shift_right(build.mask(address, ~kMappedAddress), kRankShift);
  const Operand own = build.special(SpecialRegister::cluster_ctarank);
  const Operand named = build.shift_right(build.mask(address, ~kMappedAddress), kRankShift);
  return build.select(build.compare(Compare::gt, Type::u32, address, literal(kSharedOffsetMask)),
                      named, own);
}

std::span<const Rule> asynchronous_rules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {"mbarrier", lower_mbarrier},
      {"tensormap", lower_tensormap},
      {"mapa", lower_mapa},
      {"getctarank", lower_getctarank},
      {"setmaxnreg", lower_setmaxnreg},
      {"griddepcontrol", lower_griddepcontrol},
  });
  return kRules;
}

}  // namespace hgemmsim::ptx
