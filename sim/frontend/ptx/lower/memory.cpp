// Loads, stores, atomics, copies and fences.
#include <algorithm>
#include <array>

#include "sim/base/numbers.hpp"
#include "sim/frontend/ptx/ir/integers.hpp"
#include "sim/frontend/ptx/lower/instructions.hpp"
#include "sim/isa/assembly_names.hpp"

namespace hgemmsim::ptx {
namespace {

constexpr TypeSet kMemoryTypes = kIntegerTypes | kByteTypes | kRealTypes;
constexpr int kMaxAccessBytes = 16;
constexpr std::uint64_t kMaxPendingGroups = 63;

struct Ordering {
  bool strong = false;
  bool acquires = false;
  bool releases = false;
  bool within_block = false;
};

bool take_scope_of_block(Suffixes& suffixes) {
  return suffixes.accept_one_of({"cta", "cluster", "gpu", "sys"}) == "cta";
}

Ordering take_ordering(Suffixes& suffixes, std::initializer_list<std::string_view> allowed) {
  const std::string_view name = suffixes.accept_one_of(allowed);
  return {.strong = !name.empty() && name != "weak",
          .acquires = name == "acquire" || name == "acq_rel",
          .releases = name == "release" || name == "acq_rel",
          .within_block = take_scope_of_block(suffixes)};
}

/// Emits an access between the fences that its ordering needs.
Node& emit_access(Lowering& in, Opcode opcode, const Address& address, int bytes,
                  const Ordering& ordering) {
  const bool cached = address.space == Space::global || address.space == Space::generic;
  if (ordering.releases) in.emit(Opcode::fence).modifiers.beyond_block = !ordering.within_block;
  Node& node = in.emit(opcode, Type::u32);
  node.address = address;
  node.access_bytes = bytes;
  node.is_volatile = ordering.strong;
  node.modifiers.strong = ordering.strong && cached;
  if (ordering.acquires && cached && !ordering.within_block) in.emit(Opcode::invalidate_l1);
  return node;
}

/// The data of a load or a store.
struct Elements {
  Type type;
  int count;

  int each() const { return type_bytes(type); }
  int bytes() const { return each() * count; }
};

Elements take_elements(Suffixes& suffixes) {
  if (suffixes.accept("b128")) return {Type::u64, 2};
  const std::string_view vector = suffixes.accept_one_of({"v2", "v4", "v8"});
  const Elements elements{suffixes.type(kMemoryTypes), vector.empty() ? 1 : vector.back() - '0'};
  if (elements.bytes() > (suffixes.has("global") ? 2 : 1) * kMaxAccessBytes)
    throw Refusal{"an access may have at most 16 bytes, or 32 in global memory"};
  return elements;
}

/// A load from a fixed address in a constant bank becomes a constant operand, not a load.
void read_constants(Lowering& in, const Address& address, const Elements& data) {
  if (address.offset % data.bytes() != 0) throw Refusal{"the address is misaligned"};
  std::uint64_t offset = address.offset;
  for (const Operand& result : in.destinations(in.term(0), data.type, data.count)) {
    const Operand word = Operand::constant(address.bank, offset / 4 * 4, type_words(data.type));
    in.copy(result, in.element({word}, offset % 4 / data.each(), data.each()));
    offset += data.each();
  }
}

/// Unpacks the elements in `words` into the registers of operand 0.
void unpack_elements(Lowering& in, const Operands& words, const Elements& data) {
  int index = 0;
  for (const Operand& result : in.destinations(in.term(0), data.type, data.count)) {
    in.copy(result, data.each() == 8 ? in.join_words(words[index], words[index + 1])
                                     : in.element(words, index, data.each()));
    index += type_words(data.type);
  }
}

bool take_parameter_space(Suffixes& suffixes) {
  return !suffixes.accept_one_of({"param", "param::entry", "param::func"}).empty();
}

/// Consumes the suffixes of st.async or red.async, whose last operand is an mbarrier. Returns
/// whether they were there.
bool take_signal(Suffixes& suffixes) {
  if (!suffixes.accept("async")) return false;
  suffixes.expect("mbarrier::complete_tx::bytes");
  return true;
}

bool take_line_hint(Suffixes& suffixes) {
  return !suffixes.accept_one_of({"L2::128B", "L2::256B"}).empty();
}

void lower_ld(Lowering& in) {
  const bool is_whole = in.suffixes.has("b128");
  const Elements data = take_elements(in.suffixes);
  const Ordering ordering = take_ordering(in.suffixes, {"weak", "volatile", "relaxed", "acquire"});
  const std::string_view caching = in.suffixes.accept_one_of({"ca", "cg", "cs", "lu", "cv"});
  const bool fills_line = take_line_hint(in.suffixes);
  in.drop_cache_hints();
  const bool of_parameter = take_parameter_space(in.suffixes);
  const Space space =
      in.suffixes.space({Space::global, Space::shared, Space::local, Space::constant});
  const bool read_only = space == Space::global && in.suffixes.accept("nc");
  in.suffixes.finish();
  in.expect_terms(2);
  const Address address =
      of_parameter ? in.parameter_address(in.term(1), data.bytes()) : in.address(in.term(1), space);
  if (address.space == Space::none) {
    return unpack_elements(in, read_passed(in, in.term(1), address.offset, data.bytes()), data);
  }
  if (address.space == Space::constant && !address.base.present()) {
    read_constants(in, address, data);
    return;
  }

  Node& load = emit_access(in, Opcode::ld, address, data.bytes(),
                           caching == "cv" ? Ordering{.strong = true} : ordering);
  load.read_only = read_only || address.space == Space::constant;
  load.modifiers.bypass_l1 = caching == "cg";
  load.modifiers.fills_line = fills_line;
  load.modifiers.system_state =
      is_whole && space == Space::shared && in.is_queried_response(in.term(0));
  if (data.each() >= 4) {
    load.destinations = in.destinations(in.term(0), data.type, data.count);
  } else if (data.count == 1) {
    // The load itself extends its value to 32 bits.
    const int bits = in.register_bits(in.elements(in.term(0), 1)[0]);
    const bool extends = bits > type_bits(data.type) && bits <= 32;
    load.type = data.type;
    load.destinations = {in.destination(in.term(0), extends ? unsigned_type(bits) : data.type)};
  } else {
    load.type = unsigned_type(std::min(32, 8 * data.bytes()));
    load.destinations = in.temporaries(divide_up(data.bytes(), 4));
    unpack_elements(in, load.destinations, data);
  }
}

void lower_st(Lowering& in) {
  const Elements data = take_elements(in.suffixes);
  const Ordering ordering = take_ordering(in.suffixes, {"weak", "volatile", "relaxed", "release"});
  in.suffixes.accept_one_of({"wb", "cg", "cs", "wt"});  // Every store is write-through to L2.
  in.drop_cache_hints();
  const bool of_parameter = take_parameter_space(in.suffixes);
  const bool signals = take_signal(in.suffixes);
  const Space space = in.suffixes.space({Space::global, Space::shared, Space::local});
  in.suffixes.finish();
  in.expect_terms(signals ? 3 : 2);
  const Address address =
      of_parameter ? in.parameter_address(in.term(0), data.bytes()) : in.address(in.term(0), space);
  if (address.space == Space::constant) throw Refusal{"constant memory cannot be written"};
  Operands words = in.pack(in.sources(in.term(1), data.type, data.count), data.each());
  if (address.space == Space::none) {
    return write_passed(in, in.term(0), address.offset, data.bytes(), words);
  }
  Node& store = emit_access(in, Opcode::st, address, data.bytes(), ordering);
  store.type = unsigned_type(std::min(32, 8 * data.bytes()));
  store.sources = std::move(words);
  if (signals) complete_bytes(in, in.term(2), data.bytes());
}

void lower_atomic(Lowering& in, bool returns) {
  // In the order of Reduction.
  constexpr auto kOperations =
      spelling::names("add", "min", "max", "inc", "dec", "and", "or", "xor", "exch", "cas");
  const auto operation =
      in.suffixes.choose<Reduction>(std::span(kOperations).first(returns ? 10 : 8));
  if (!operation) throw Refusal{"lacks a supported operation"};
  const bool swaps = operation == Reduction::compare_and_swap;
  const Type type =
      in.suffixes.type(kWholeRegisterTypes | (operation == Reduction::add ? kFloatTypes : 0) |
                       (swaps ? type_set(Type::u16) : 0));
  if (is_half(type)) in.suffixes.expect("noftz");
  Ordering ordering = take_ordering(in.suffixes, {"relaxed", "acquire", "release", "acq_rel"});
  ordering.strong = true;
  const std::string_view vector =
      is_float(type) && type != Type::f64 ? in.suffixes.accept_one_of({"v2", "v4", "v8"}) : "";
  const Elements data{type, vector.empty() ? 1 : vector.back() - '0'};
  if (data.bytes() > kMaxAccessBytes) throw Refusal{"an access may have at most 16 bytes"};
  const bool signals = !returns && take_signal(in.suffixes);
  const Space space = in.suffixes.space({Space::global, Space::shared});
  in.drop_cache_hints();
  in.suffixes.finish();

  const std::size_t first = returns ? 1 : 0;
  in.expect_terms(first + (swaps || signals ? 3 : 2));
  const Address address = in.address(in.term(first), space);
  Operands sources = in.pack(in.sources(in.term(first + 1), type, data.count), data.each());
  if (swaps) sources.push_back(in.source(in.term(first + 2), type));
  Node& node = emit_access(in, Opcode::atom, address, data.bytes(), ordering);
  const bool pairs = data.count > 1 && data.each() == 2;
  node.type = pairs ? (type == Type::f16 ? Type::f16x2 : Type::bf16x2) : type;
  node.sources = std::move(sources);
  node.modifiers.reduction = *operation;
  node.modifiers.flush_to_zero = type == Type::f32 && address.space != Space::shared;
  if (returns && pairs) {
    node.destinations = in.temporaries(node.sources.size());
    unpack_elements(in, node.destinations, data);
  } else if (returns) {
    node.destinations = in.destinations(in.term(0), type, data.count);
  }
  if (signals) complete_bytes(in, in.term(2), data.bytes());
}

/// Consumes the state space, and returns the base of its window in the generic address space.
std::uint64_t take_window(Suffixes& suffixes) {
  if (take_parameter_space(suffixes)) return kParameterWindow;
  const Space space = suffixes.space({Space::global, Space::shared, Space::local, Space::constant});
  if (space == Space::generic) throw Refusal{"lacks a state space"};
  if (space == Space::constant) return kConstantVariables;
  return space == Space::global ? 0 : (space == Space::shared ? kSharedWindow : kLocalWindow);
}

void lower_cvta(Lowering& in) {
  const bool from_generic = in.suffixes.accept("to");
  const std::uint64_t window = take_window(in.suffixes);
  const Type type = in.suffixes.type(type_set(Type::u64));
  in.expect_terms(2);
  in.emit(Opcode::add, type, {in.destination(in.term(0), type)},
          {in.source(in.term(1), type), literal(from_generic ? -window : window, type)});
}

void lower_isspacep(Lowering& in) {
  const bool own_block = !in.suffixes.has("shared::cluster");
  const std::uint64_t window = take_window(in.suffixes);
  in.expect_terms(2);
  const Operand address = in.source(in.term(1), Type::u64);
  const auto within = [&](std::uint64_t start, std::uint64_t bytes) {
    return in.compare(Compare::lt, Type::u64,
                      in.add(address, literal(-start, Type::u64), Type::u64),
                      literal(bytes, Type::u64));
  };
  const auto in_window = [&](std::uint64_t start) {
    return in.compare(Compare::eq, Type::u32, word_of(address, 1), literal(start >> 32));
  };
  Operand answer =
      window == kConstantVariables ? within(window, kMaxVariableBytes) : in_window(window);
  if (window == 0) {
    answer = inverted(in.compute(Opcode::bit_or, Type::pred,
                                 {in_window(kSharedWindow), in_window(kLocalWindow)}));
  } else if (window == kSharedWindow && own_block && in.has(Feature::clusters)) {
    const Operand own_rank = in.special(SpecialRegister::cluster_ctarank);
    const Operand own =
        in.compare(Compare::eq, Type::u32, rank_of_address(in, word_of(address, 0)), own_rank);
    answer = in.compute(Opcode::bit_and, Type::pred, {answer, own});
  }
  in.copy(in.destination(in.term(0), Type::pred), answer);
}

/// Lowers a cache hint (prefetch, applypriority or discard) to nothing.
void lower_cache_hint(Lowering& in) {
  in.suffixes.space({Space::global, Space::local, Space::constant});
  take_parameter_space(in.suffixes);
  in.suffixes.expect_one_of({"L1", "L2", "L2::evict_last", "L2::evict_normal", "tensormap"});
  in.expect_terms(1, 2);
}

/// Policies are dropped where they are used, so any value will do.
void lower_createpolicy(Lowering& in) {
  in.suffixes.expect_one_of({"fractional", "range", "cvt"});
  in.suffixes.space({Space::global});
  for (int priority = 0; priority < 2; ++priority) {
    in.suffixes.accept_one_of(
        {"L2", "L2::evict_last", "L2::evict_normal", "L2::evict_first", "L2::evict_unchanged"});
  }
  const Type type = in.suffixes.type(type_set(Type::u64));
  in.expect_terms(1, 4);
  in.copy(in.destination(in.term(0), type), literal(0, type));
}

void lower_copy(Lowering& in) {
  const bool bypass = in.suffixes.expect_one_of({"ca", "cg"}) == "cg";
  in.suffixes.expect_one_of({"shared", "shared::cta"});
  in.suffixes.expect("global");
  const bool fills_line = take_line_hint(in.suffixes);
  in.drop_cache_hints();
  in.suffixes.finish();
  in.expect_terms(3, 4);
  const std::uint64_t bytes = Lowering::count(in.term(2), kMaxAccessBytes);
  if (bytes != kMaxAccessBytes && (bypass || (bytes != 4 && bytes != 8))) {
    throw Refusal{"copies 16 bytes or, with .ca, 4 or 8"};
  }
  Operands sources;
  if (in.term_count() == 4) {
    const Term& limit = in.term(3);
    sources = {in.is_predicate(limit) ? inverted(in.source(limit, Type::pred))
                                      : in.source(limit, Type::u32)};
  }
  Node& node = in.emit(Opcode::cp_async, Type::none, {}, std::move(sources));
  node.copy_to = in.address(in.term(0), Space::shared);
  node.address = in.address(in.term(1), Space::global);
  node.access_bytes = bytes;
  node.modifiers.bypass_l1 = bypass;
  node.modifiers.fills_line = fills_line;
}

void lower_cp(Lowering& in) {
  in.suffixes.expect("async");
  if (in.suffixes.accept("bulk")) return lower_bulk_copy(in);
  if (in.suffixes.accept("mbarrier")) return lower_arrival_after_copies(in);
  in.require(Feature::cp_async);
  const std::string_view action =
      in.suffixes.accept_one_of({"commit_group", "wait_group", "wait_all"});
  if (action.empty()) {
    lower_copy(in);
    return;
  }
  const bool counts = action == "wait_group";
  in.expect_terms(counts ? 1 : 0);
  if (!counts) in.emit(Opcode::cp_async_commit).control.write_counter = kCopyScoreboard;
  if (action == "commit_group") return;
  const std::uint64_t pending = counts ? Lowering::count(in.term(0), kMaxPendingGroups) : 0;
  in.emit(Opcode::wait_counter, Type::none, {}, {literal(kCopyScoreboard), literal(pending)});
}

void emit_fence(Lowering& in, bool within_block) {
  in.suffixes.finish();
  in.expect_terms(0);
  in.emit(Opcode::fence).modifiers.beyond_block = !within_block;
  if (!within_block) in.emit(Opcode::invalidate_l1);
}

/// The simulator keeps one copy of shared memory and of each tensor map, so a proxy fence is a nop.
void lower_proxy_fence(Lowering& in) {
  const std::string_view proxy = in.suffixes.expect_one_of(
      {"async", "alias", "async::generic", "tensormap::generic", "mbarrier_init"});
  const Space space = in.suffixes.space({Space::global, Space::shared});
  in.suffixes.accept_one_of({"sync_restrict::shared::cta", "sync_restrict::shared::cluster"});
  take_scope_of_block(in.suffixes);
  in.expect_terms(0, proxy == "tensormap::generic" ? 2 : 0);
  Modifiers& fence = in.emit(Opcode::nop).modifiers;
  fence.async_proxy = proxy.starts_with("async") && space != Space::global;
  fence.reloads_tensor_map =
      in.term_count() != 0;  // Only the fence that acquires a tensor map has operands.
}

void lower_fence(Lowering& in) {
  in.suffixes.accept_one_of({"sc", "acq_rel", "acquire", "release"});
  if (in.suffixes.accept("proxy") || in.suffixes.has("mbarrier_init")) return lower_proxy_fence(in);
  in.suffixes.accept_one_of({"sync_restrict::shared::cta", "sync_restrict::shared::cluster"});
  emit_fence(in, take_scope_of_block(in.suffixes));
}

void lower_membar(Lowering& in) {
  emit_fence(in, in.suffixes.expect_one_of({"cta", "gl", "sys"}) == "cta");
}

}  // namespace

void lower_move_of_128_bits(Lowering& in) {
  in.expect_terms(2);
  const Operands from = in.sources(in.term(1), Type::u64, 2);
  const Operands to = in.destinations(in.term(0), Type::u64, 2);
  for (const int half : {0, 1}) in.copy(to[half], from[half]);
}

std::span<const Rule> memory_rules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {"ld", lower_ld},
      {"ldu", lower_ld},
      {"st", lower_st},
      {"atom", [](Lowering& in) { lower_atomic(in, true); }},
      {"red", [](Lowering& in) { lower_atomic(in, false); }},
      {"cvta", lower_cvta},
      {"isspacep", lower_isspacep},
      {"prefetch", lower_cache_hint},
      {"prefetchu", lower_cache_hint},
      {"applypriority", lower_cache_hint},
      {"discard", lower_cache_hint},
      {"createpolicy", lower_createpolicy},
      {"cp", lower_cp},
      {"fence", lower_fence},
      {"membar", lower_membar},
  });
  return kRules;
}

}  // namespace hgemmsim::ptx
