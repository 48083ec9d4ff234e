// Branches, barriers, and exchanges between the lanes of a warp.
#include <array>

#include "sim/frontend/ptx/lower/instructions.hpp"
#include "sim/isa/assembly_names.hpp"

namespace hgemmsim::ptx {
namespace {

constexpr std::uint64_t kLastBarrier = 15;

/// The target is a statement index until the kernel has been split into basic blocks.
void lower_bra(Lowering& in) {
  in.suffixes.accept("uni");
  in.expect_terms(1);
  const std::uint32_t target = in.label(in.term(0));
  if (in.ends_thread(target)) {
    in.emit(Opcode::exit);
  } else {
    in.emit(Opcode::bra).target = target;
  }
}

void lower_exit(Lowering& in) {
  in.suffixes.accept("uni");
  in.expect_terms(0);
  in.emit(Opcode::exit);
}

void lower_trap(Lowering& in) {
  in.expect_terms(0);
  in.emit(Opcode::trap);
}

void lower_nanosleep(Lowering& in) {
  const Type type = in.suffixes.type(type_set(Type::u32));
  in.expect_terms(1);
  in.emit(Opcode::nanosleep, Type::none, {}, {in.source(in.term(0), type)});
}

/// The barrier's number and its optional thread count, which are operands `first` to `end` - 1.
Operands barrier_operands(Lowering& in, std::size_t first, std::size_t end) {
  if (in.term(first).kind == Term::Kind::integer) Lowering::count(in.term(first), kLastBarrier);
  Operands operands;
  for (std::size_t i = first; i < end; ++i) operands.push_back(in.source(in.term(i), Type::u32));
  return operands;
}

void lower_barrier_reduction(Lowering& in, bool unaligned) {
  const std::string_view operation = in.suffixes.expect_one_of({"popc", "and", "or"});
  const Type type = in.suffixes.type(type_set(operation == "popc" ? Type::u32 : Type::pred));
  in.expect_terms(3, 4);
  Operands sources = barrier_operands(in, 1, in.term_count() - 1);
  sources.push_back(in.source(in.term(in.term_count() - 1), Type::pred));
  const Reduction of_predicates = operation == "and" ? Reduction::all : Reduction::any;
  in.emit(Opcode::bar_red, Type::none, {}, std::move(sources)).modifiers = {
      .reduction = operation == "popc" ? Reduction::count : of_predicates, .unaligned = unaligned};
  in.emit(Opcode::bar_result, type, {in.destination(in.term(0), type)});
}

void lower_cluster_barrier(Lowering& in) {
  const bool arrives = in.suffixes.expect_one_of({"arrive", "wait"}) == "arrive";
  in.suffixes.accept("aligned");
  const bool relaxed =
      in.suffixes.accept_one_of({"relaxed", arrives ? "release" : "acquire"}) == "relaxed";
  in.expect_terms(0);
  if (arrives && !relaxed) in.emit(Opcode::fence).modifiers.beyond_block = true;
  in.emit(arrives ? Opcode::cluster_arrive : Opcode::cluster_wait);
  if (!arrives) in.emit(Opcode::invalidate_l1);
}

/// `bar` is always aligned, and `barrier` only if it says so.
template <bool kAlwaysAligned>
void lower_barrier(Lowering& in) {
  if (in.suffixes.accept("cluster")) return lower_cluster_barrier(in);
  in.suffixes.accept("cta");
  const bool unaligned = !in.suffixes.accept("aligned") && !kAlwaysAligned;
  const std::string_view action = in.suffixes.expect_one_of({"sync", "arrive", "red", "warp"});
  if (action == "red") {
    lower_barrier_reduction(in, unaligned);
  } else if (action == "warp") {
    in.suffixes.expect("sync");
    in.expect_terms(1);
    in.emit(Opcode::warp_sync, Type::none, {}, {in.source(in.term(0), Type::u32)});
  } else {
    in.expect_terms(action == "sync" ? 1 : 2, 2);
    in.emit(action == "sync" ? Opcode::bar_sync : Opcode::bar_arrive, Type::none, {},
            barrier_operands(in, 0, in.term_count()))
        .modifiers.unaligned = unaligned;
  }
}

/// Waits for the lanes in the member mask, which is the last of `terms` operands.
Operand gather_members(Lowering& in, std::size_t terms) {
  in.suffixes.expect("sync");
  in.expect_terms(terms);
  const Operand members = in.source(in.term(terms - 1), Type::u32);
  in.emit(Opcode::warp_sync, Type::none, {}, {members}).implied = true;
  return members;
}

void lower_shfl(Lowering& in) {
  const std::optional<Shuffle> mode = in.suffixes.choose<Shuffle>(spelling::kShuffles);
  if (!mode) throw Refusal{"needs .idx, .up, .down or .bfly"};
  const Type type = in.suffixes.type(type_set(Type::u32));
  gather_members(in, 5);
  in.emit(Opcode::shfl, type, in.destination_pair(in.term(0), type),
          {in.source(in.term(1), type), in.source(in.term(2), type), in.source(in.term(3), type)})
      .modifiers.shuffle = *mode;
}

Operand ballot(Lowering& in, const Operand& predicate) {
  return in.compute(Opcode::vote, Type::u32, {predicate}, {.reduction = Reduction::any});
}

/// Groups with different masks may vote at once, so each sees only its own part of the ballot.
void lower_vote(Lowering& in) {
  const std::string_view mode = in.suffixes.expect_one_of({"ballot", "any", "all", "uni"});
  const Type type = in.suffixes.type(type_set(mode == "ballot" ? Type::u32 : Type::pred));
  const Operand members = gather_members(in, 3);
  const Operand predicate = in.source(in.term(1), Type::pred);
  const auto votes_for = [&](const Operand& choice) {
    return in.compute(Opcode::bit_and, Type::u32, {ballot(in, choice), members});
  };
  const auto nobody = [&](const Operand& choice) {
    return in.compare(Compare::eq, Type::u32, votes_for(choice), literal(0));
  };
  Operand result;
  if (mode == "ballot") {
    result = votes_for(predicate);
  } else if (mode == "uni") {
    result = in.compute(Opcode::bit_or, type, {nobody(predicate), nobody(inverted(predicate))});
  } else {
    result = mode == "all" ? nobody(inverted(predicate)) : inverted(nobody(predicate));
  }
  in.copy(in.destination(in.term(0), type), result);
}

void lower_match(Lowering& in) {
  const bool any = in.suffixes.expect_one_of({"any", "all"}) == "any";
  const Type type = in.suffixes.type(type_set(Type::u32, Type::u64));
  const Operand members = gather_members(in, 3);
  const Operand alike = in.temporary(Type::u32);
  in.emit(Opcode::match, type, {alike}, {in.source(in.term(1), type)}).modifiers.reduction =
      Reduction::any;
  const Operand peers = in.compute(Opcode::bit_and, Type::u32, {alike, members});
  if (any) return in.copy(in.destination(in.term(0), Type::u32), peers);
  const Operand present =
      in.compute(Opcode::bit_and, Type::u32, {ballot(in, literal(1, Type::pred)), members});
  const Operand same = in.compare(Compare::eq, Type::u32, peers, present);
  const Operands results = in.destination_pair(in.term(0), Type::u32);
  in.copy(results[0], in.select(same, peers, literal(0)));
  if (results.size() == 2) in.copy(results[1], same);
}

void lower_redux(Lowering& in) {
  // In the order of Reduction.
  const auto operation = in.suffixes.choose<Reduction>(
      spelling::names("add", "min", "max", "", "", "and", "or", "xor"));
  if (!operation) throw Refusal{"lacks a supported operation"};
  const Type type = in.suffixes.type(kWordTypes);
  const Operand members = gather_members(in, 3);
  in.emit(Opcode::redux, type, {in.destination(in.term(0), type)},
          {in.source(in.term(1), type), members})
      .modifiers.reduction = *operation;
}

void lower_elect(Lowering& in) {
  gather_members(in, 2);
  const Operands results = in.destination_pair(in.term(0), Type::u32);
  if (results.size() != 2) throw Refusal{"gives a lane and a predicate, as d|p"};
  in.emit(Opcode::elect, Type::none, {results[1], results[0]});
}

void lower_activemask(Lowering& in) {
  const Type type = in.suffixes.type(type_set(Type::u32));
  in.expect_terms(1);
  in.copy(in.destination(in.term(0), type), ballot(in, literal(1, Type::pred)));
}

}  // namespace

std::span<const Rule> control_rules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {"bra", lower_bra},
      {"ret", lower_exit},
      {"exit", lower_exit},
      {"trap", lower_trap},
      {"brkpt", lower_trap},
      {"nanosleep", lower_nanosleep},
      {"bar", lower_barrier<true>},
      {"barrier", lower_barrier<false>},
      {"shfl", lower_shfl},
      {"vote", lower_vote},
      {"match", lower_match},
      {"redux", lower_redux},
      {"elect", lower_elect},
      {"activemask", lower_activemask},
  });
  return kRules;
}

}  // namespace hgemmsim::ptx
