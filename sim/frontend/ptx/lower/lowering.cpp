#include "sim/frontend/ptx/lower/lowering.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "sim/frontend/ptx/ir/integers.hpp"
#include "sim/isa/assembly_names.hpp"
#include "sim/isa/cluster.hpp"
#include "sim/isa/grid_workspace.hpp"

namespace hgemmsim::ptx {
namespace {

constexpr std::array<std::string_view, 4> kComponents = {".x", ".y", ".z", ".w"};

Space space_of(Storage storage) {
  constexpr std::array kSpaces = {Space::none,  Space::none,     Space::shared,
                                  Space::local, Space::constant, Space::global};
  return kSpaces[static_cast<int>(storage)];
}

std::uint64_t component_of(const Term& term, const Variable& variable) {
  if (variable.components == 1 && term.component.empty()) return 0;
  const std::uint64_t component =
      std::find(kComponents.begin(), kComponents.end(), term.component) - kComponents.begin();
  if (variable.components == 1 || component >= variable.components) {
    throw Refusal{fmt::format("'{}{}' is not a scalar register", term.name, term.component)};
  }
  return component;
}

const Term& inside_brackets(const Term& term) {
  if (term.kind != Term::Kind::address || term.items.size() != 1) {
    throw Refusal{"an address must be [register + offset] or [variable + offset]"};
  }
  return term.items.front();
}

}  // namespace

Lowering::Lowering(KernelContext& context, const Statement& statement, Nodes& nodes,
                   const Node& origin)
    : Builder(context.function, nodes, nodes.end(), origin),
      suffixes(statement.suffixes),
      context_(context),
      statement_(statement),
      nodes_(nodes),
      term_count_(statement.operands.size()) {}

void Lowering::require(Feature feature) const {
  if (!has(feature))
    throw Refusal{fmt::format("this GPU's isa.features lacks {}", feature_name(feature))};
}

void Lowering::drop_cache_hints() {
  suffixes.accept_one_of({"L1::evict_normal", "L1::evict_unchanged", "L1::evict_first",
                          "L1::evict_last", "L1::no_allocate"});
  suffixes.accept_one_of({"L2::64B", "L2::128B", "L2::256B"});
  if (suffixes.accept("L2::cache_hint") && term_count_ > 0) source(term(--term_count_), Type::u64);
}

void Lowering::expect_terms(std::size_t least, std::size_t most) const {
  if (term_count() >= least && term_count() <= most) return;
  throw Refusal{fmt::format("takes {}{} operands, not {}", least,
                            most > least ? fmt::format(" to {}", most) : "", term_count())};
}

std::vector<Term> Lowering::elements(const Term& term, std::size_t count) const {
  std::vector<Term> items = {term};
  if (term.kind == Term::Kind::vector) {
    items = term.items;
  } else if (is_vector(term)) {
    items.assign(variable_of(term)->components, term);
    for (std::size_t i = 0; i < items.size(); ++i) items[i].component = kComponents[i];
  }
  if (items.size() != count) {
    throw Refusal{fmt::format("an operand needs {} elements, not {}", count, items.size())};
  }
  return items;
}

bool Lowering::is_vector(const Term& term) const {
  return term.kind == Term::Kind::vector ||
         (register_bits(term) > 0 && variable_of(term)->components > 1 && term.component.empty());
}

bool Lowering::is_predicate(const Term& term) const {
  const Variable* variable = variable_of(term);
  return variable != nullptr && variable->type == Type::pred;
}

Operand Lowering::source(const Term& term, Type type) {
  if (const auto bits = literal_bits(term, type)) return literal(*bits, type);
  if (term.kind == Term::Kind::vector && term.items.size() == 1) return source(term.items[0], type);
  if (term.kind != Term::Kind::name) throw Refusal{"an operand has a form that it cannot take"};
  const Variable* variable = variable_of(term);
  if (variable == nullptr) {
    const auto function = context_.kernel.function_addresses.find(term.name);
    const bool is_function = function != context_.kernel.function_addresses.end();
    return is_function ? literal(function->second, type) : special_register(term, type);
  }
  if (variable->storage != Storage::reg && is_integer(type)) {
    const Operand address = literal(placement_of(term).address + term.value, type);
    const Operand base = base_of(*variable);
    return base.present() ? add(convert(type, Type::u32, base), address, type) : address;
  }
  const Operand whole = named_register(term, type);
  if (term.inverted) return inverted(whole);
  return whole.words > type_words(type) ? word_of(whole, 0) : whole;
}

Operands Lowering::sources(const Term& term, Type type, std::size_t count) {
  Operands result;
  for (const Term& item : elements(term, count)) result.push_back(source(item, type));
  return result;
}

Operand Lowering::destination(const Term& term, Type type) {
  if (term.kind == Term::Kind::vector && term.items.size() == 1) {
    return destination(term.items[0], type);
  }
  if (term.name == "_") return temporary(type);
  if (term.inverted) throw Refusal{"a result cannot be inverted"};
  const Operand whole = named_register(term, type);
  if (register_bits(term) == type_bits(type)) return whole;
  extensions_.push_back({whole, temporary(type), type});
  return extensions_.back().value;
}

Operands Lowering::destinations(const Term& term, Type type, std::size_t count) {
  Operands result;
  for (const Term& item : elements(term, count)) result.push_back(destination(item, type));
  return result;
}

Operands Lowering::destination_pair(const Term& term, Type type) {
  if (term.kind != Term::Kind::pair) return {destination(term, type)};
  return {destination(term.items[0], type), destination(term.items[1], Type::pred)};
}

int Lowering::register_bits(const Term& term) const {
  const Variable* variable = variable_of(term);
  return variable != nullptr && variable->storage == Storage::reg ? type_bits(variable->type) : 0;
}

std::uint64_t Lowering::count(const Term& term, std::uint64_t most) {
  if (term.kind != Term::Kind::integer || term.value > most) {
    throw Refusal{fmt::format("an operand must be a literal from 0 to {}", most)};
  }
  return term.value;
}

Address Lowering::address(const Term& term, Space space) {
  const Term& inner = inside_brackets(term);
  const Variable* variable = variable_of(inner);
  Address result{.space = space};
  if (variable == nullptr || variable->storage == Storage::reg) {
    result = based_address(inner, space);
  } else {
    result.space = space_of(variable->storage);
    result.offset = placement_of(inner).address + inner.value;
    result.base = base_of(*variable);
    if (result.space == Space::none || (space != Space::generic && space != result.space)) {
      throw Refusal{fmt::format("'{}' is in another state space", inner.name)};
    }
  }
  if (result.space == Space::constant) result.bank = kConstantVariableBank;
  return result;
}

Address Lowering::parameter_address(const Term& term, int bytes) {
  const Term& inner = inside_brackets(term);
  const Variable* variable = variable_of(inner);
  if (variable == nullptr || variable->storage != Storage::param) {
    return based_address(inner, statement_.in_function ? Space::local : Space::constant);
  }
  const std::uint64_t size = variable->declared_bytes();
  if (inner.value > size || inner.value + bytes > size) {
    throw Refusal{fmt::format("reaches outside parameter '{}'", inner.name)};
  }
  const auto offset = static_cast<std::int64_t>(placement_of(inner).address + inner.value);
  if (is_local(*variable)) return {.space = Space::local, .base = context_.frame, .offset = offset};
  if (context_.kernel.is_passed(id_of(*variable))) return {.offset = offset};
  return {.space = Space::constant, .bank = kParameterBank, .offset = offset};
}

Operand Lowering::passed_word(const Term& address, std::uint64_t word) {
  const std::uint64_t variable = id_of(*variable_of(inside_brackets(address)));
  return register_at(variable << 34 | word, Type::u32);
}

std::uint32_t Lowering::label(const Term& term) const {
  const auto statement = context_.kernel.find_label(term.name, statement_.scope);
  if (!statement || term.value != 0) throw Refusal{fmt::format("'{}' is no label", term.name)};
  return *statement;
}

bool Lowering::ends_thread(std::uint32_t statement) const {
  if (statement == context_.kernel.statements.size()) return true;
  const Statement& reached = context_.kernel.statements[statement];
  return !reached.guard && (reached.name == "ret" || reached.name == "exit");
}

void Lowering::finish() {
  suffixes.finish();
  for (const Node& node : nodes_) {
    if (const std::optional<Feature> feature = feature_of(node)) require(*feature);
  }
  for (const auto& [destination, value, type] : extensions_) {
    const Type from = is_integer(type) ? type : unsigned_type(type_bits(type));
    const Type to = destination.words == 2 ? Type::s64 : Type::s32;
    emit(Opcode::cvt, to, {destination}, {value}).source_type = from;
  }
  if (!statement_.guard) return;
  if (!is_predicate(*statement_.guard)) throw Refusal{"its guard is not a declared predicate"};

  // The guard is copied because the statement may itself write that predicate.
  const Operand guard = temporary(Type::pred);
  copy(guard, source(*statement_.guard, Type::pred));
  nodes_.splice(nodes_.begin(), nodes_, std::prev(nodes_.end()));
  const auto is_declared = [&](const Operand& result) {
    return context_.function.registers[result.index].declared;
  };
  for (Node& node : nodes_) {
    const bool visible =
        std::any_of(node.destinations.begin(), node.destinations.end(), is_declared);
    if (visible || !is_computation(node)) node.guard = guard;
  }
}

const Variable* Lowering::variable_of(const Term& term) const {
  if (term.kind != Term::Kind::name) return nullptr;
  const auto use = context_.kernel.find_variable(term.name, statement_.scope);
  return use ? &context_.kernel.variables[use->variable] : nullptr;
}

Operand Lowering::named_register(const Term& term, Type type) {
  if (term.kind != Term::Kind::name || term.value != 0) {
    throw Refusal{"an operand must be a register"};
  }
  const auto use = context_.kernel.find_variable(term.name, statement_.scope);
  if (!use) throw Refusal{fmt::format("'{}' is not declared", term.name)};
  const Variable& variable = context_.kernel.variables[use->variable];
  if (variable.storage != Storage::reg || !variable.extents.empty() ||
      (variable.type == Type::pred) != (type == Type::pred) ||
      type_bits(variable.type) < type_bits(type) || (term.inverted && type != Type::pred)) {
    throw Refusal{fmt::format("'{}' is not a register that holds a .{}", term.name,
                              spelling::name_of(type, spelling::kTypes))};
  }
  const std::uint64_t key =
      std::uint64_t{use->variable} << 34 | component_of(term, variable) << 32 | use->number;
  return register_at(key, variable.type);
}

bool Lowering::is_queried_response(const Term& term) const {
  return std::ranges::any_of(context_.kernel.statements, [&](const Statement& other) {
    return other.name == "clusterlaunchcontrol" && other.scope == statement_.scope &&
           !other.operands.empty() && other.operands.back().name == term.name;
  });
}

Operand Lowering::base_of(const Variable& variable) {
  if (variable.storage == Storage::shared && context_.uses_pairs)
    return shift_left(special(SpecialRegister::cluster_ctarank), kRankShift);
  return is_local(variable) ? context_.frame : Operand{};
}

Operand Lowering::register_at(std::uint64_t key, Type type) {
  const auto [entry, added] = context_.registers.emplace(key, context_.function.registers.size());
  if (added) {
    context_.function.add_register(
        {.bits = static_cast<std::uint8_t>(type_bits(type)), .declared = true});
  }
  return context_.function.operand(entry->second);
}

Operand Lowering::special_register(const Term& term, Type type) {
  const std::string name = fmt::format("{}{}", term.name, term.component);
  if ((name == "%clock64" || name == "%globaltimer") && type_words(type) == 2) {
    const auto timer = name == "%clock64" ? SpecialRegister::clock : SpecialRegister::global_timer;
    return compute(Opcode::mov, Type::u64, {Operand::special(timer, 2)});
  }
  if (name == "%is_explicit_cluster" && type == Type::pred) {
    return compare(Compare::gt, Type::u32, special(SpecialRegister::cluster_nctarank), literal(1));
  }
  if (name == "%reserved_smem_offset_1" && type_bits(type) == 32)
    return compute(Opcode::mov, Type::u32, {Operand::constant(0, kPtxAbi.group_scratch_word)});
  if ((name == "%envreg1" || name == "%envreg2") && type_bits(type) == 32) {
    const int offset = name == "%envreg1" ? 0 : 4;
    return compute(Opcode::mov, Type::u32,
                   {Operand::constant(0, kPtxAbi.grid_workspace_word + offset)});
  }
  const auto known = spelling::value_of<SpecialRegister>(name, spelling::kSpecialRegisters);
  if (!known) {
    throw Refusal{fmt::format("'{}' is neither declared nor a supported special register", name)};
  }
  if (type_words(type) != 1 || !is_integer(type) || term.value != 0 || term.inverted) {
    throw Refusal{fmt::format("'{}' can only be read as a 32-bit integer", name)};
  }
  return special(*known);
}

std::uint32_t Lowering::id_of(const Variable& variable) const {
  return &variable - context_.kernel.variables.data();
}

bool Lowering::is_local(const Variable& variable) const {
  const std::uint32_t id = id_of(variable);
  return variable.storage == Storage::local ||
         (context_.kernel.is_passed(id) && context_.placements[id].bytes > 0);
}

const Placement& Lowering::placement_of(const Term& term) const {
  return context_.placements[id_of(*variable_of(term))];
}

Address Lowering::based_address(const Term& term, Space space) {
  Address result{.space = space, .offset = static_cast<std::int64_t>(term.value)};
  if (term.kind == Term::Kind::integer) return result;
  Term base = term;
  base.value = 0;
  const bool wide = space == Space::global || space == Space::generic;
  result.base = named_register(base, wide ? Type::u64 : Type::u32);
  if (!wide) result.base = word_of(result.base, 0);
  return result;
}

}  // namespace hgemmsim::ptx
