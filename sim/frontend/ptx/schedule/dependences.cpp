#include "sim/frontend/ptx/schedule/dependences.hpp"

#include <algorithm>
#include <optional>
#include <unordered_map>

#include "sim/frontend/ptx/schedule/schedule.hpp"

namespace hgemmsim::ptx {
namespace {

/// Longer blocks are split into scheduling regions, since the time is quadratic in a region's size.
constexpr std::uint32_t kMaxRegionNodes = 2048;

/// The ordering constraints of a node, beyond its register dependences.
enum class Role : std::uint8_t {
  free,        ///< No constraint.
  collective,  ///< A cross-lane operation, which stays after a barrier.
  load,
  store,         ///< Stays in order with all other stores.
  barrier,       ///< Stays after every earlier node. Only free nodes may move above it.
  full_barrier,  ///< A full scheduling barrier: no node crosses it.
};

Role role_of(const Node& node) {
  if (is_computation(node)) return Role::free;
  if (node.is_volatile) return Role::store;
  switch (node.opcode) {
    case Opcode::ld:
    case Opcode::ldmatrix:
      return Role::load;
    case Opcode::st:
    case Opcode::stmatrix:
    case Opcode::cp_async:
    case Opcode::cp_async_commit:
      return Role::store;
    case Opcode::shfl:
    case Opcode::vote:
    case Opcode::match:
    case Opcode::redux:
    case Opcode::elect:
    case Opcode::movmatrix:
    case Opcode::mma:
      return Role::collective;
    // No register dependence keeps the users of a wgmma's results after it.
    case Opcode::wgmma_wait:
      return Role::full_barrier;
    default:
      return reads_clock(node) ? Role::full_barrier : Role::barrier;
  }
}

struct Access {
  std::uint32_t vertex;
  const Node* node;
  std::uint32_t base;  ///< The value in its base register, as an index into Dependences::results.
};

bool may_overlap(const Access& load, const Access& store) {
  if (store.node->is_volatile) return true;
  const bool copies = store.node->opcode == Opcode::cp_async;
  const Address& from = load.node->address;
  const Address& to = copies ? store.node->copy_to : store.node->address;
  if (load.node->read_only || to.space == Space::none) return false;
  if (from.space != to.space) return from.space == Space::generic || to.space == Space::generic;
  if (copies || load.node->opcode == Opcode::ldmatrix || store.node->opcode == Opcode::stmatrix)
    return true;
  if (from.base != to.base || load.base != store.base) return true;
  const auto distance =
      static_cast<std::uint32_t>(to.offset) - static_cast<std::uint32_t>(from.offset);
  return distance < load.node->access_bytes || -distance < store.node->access_bytes;
}

/// Builds the dependence DAG in one forward pass: RAW, WAR and WAW edges, and memory ordering.
class DependenceFinder {
 public:
  DependenceFinder(const Function& function, const Datapath& datapath)
      : function_(function), datapath_(datapath) {}

  void add(Nodes::iterator node) {
    current_ = graph_.vertices.size();
    graph_.vertices.push_back({node});
    const Operand& base = node->address.base;
    const Access access{current_, &*node, base.present() ? state_of(base.index).result : 0};
    add_reads(*node);
    add_writes(*node);
    add_order(
        current_ % kMaxRegionNodes == kMaxRegionNodes - 1 ? Role::full_barrier : role_of(*node),
        access);
  }

  Dependences finish(const LiveSet& live_on_exit) && {
    for (const RegisterId id : live_on_exit.members())
      ++graph_.results[state_of(id).result].readers;
    return std::move(graph_);
  }

 private:
  struct RegisterState {
    std::uint32_t result = 0;
    std::optional<std::uint32_t> writer;
    std::vector<std::uint32_t> readers;
  };

  std::uint32_t new_result(RegisterId id) {
    graph_.results.push_back({function_.registers[id].words()});
    return graph_.results.size() - 1;
  }

  RegisterState& state_of(RegisterId id) {
    const auto [entry, added] = registers_.try_emplace(id);
    if (added) entry->second.result = new_result(id);
    return entry->second;
  }

  void depend_on(std::optional<std::uint32_t> predecessor, int latency = 1) {
    if (!predecessor || *predecessor == current_) return;
    graph_.vertices[*predecessor].successors.push_back({current_, latency});
    ++graph_.vertices[current_].predecessors;
  }

  void add_reads(const Node& node) {
    for_each_input(node, [&](RegisterId id) {
      RegisterState& state = state_of(id);
      if (!state.readers.empty() && state.readers.back() == current_) return;
      state.readers.push_back(current_);
      graph_.vertices[current_].inputs.push_back(state.result);
      ++graph_.results[state.result].readers;
      if (!state.writer) return;
      const bool guards = node.guard.present() && node.guard.index == id;
      depend_on(state.writer, planned_latency(*graph_.vertices[*state.writer].node, datapath_) +
                                  (guards ? datapath_.predicate_latency : 0));
    });
  }

  void add_writes(const Node& node) {
    for (const Operand& destination : node.destinations) {
      RegisterState& state = registers_[destination.index];
      depend_on(state.writer);
      for (const std::uint32_t reader : state.readers) depend_on(reader);
      state = {new_result(destination.index), current_};
      graph_.vertices[current_].outputs.push_back(state.result);
    }
  }

  void add_order(Role role, const Access& access) {
    depend_on(role == Role::free ? last_full_barrier_ : last_barrier_);
    if (role == Role::load) {
      const auto store = std::find_if(stores_.rbegin(), stores_.rend(), [&](const Access& earlier) {
        return may_overlap(access, earlier);
      });
      if (store != stores_.rend()) depend_on(store->vertex);
      loads_.push_back(access);
    } else if (role == Role::store) {
      if (!stores_.empty()) depend_on(stores_.back().vertex);
      std::erase_if(loads_, [&](const Access& load) {
        const bool overlaps = may_overlap(load, access);
        if (overlaps) depend_on(load.vertex);
        return overlaps;
      });
      stores_.push_back(access);
    } else if (role >= Role::barrier) {
      for (std::uint32_t i = last_barrier_.value_or(0); i < current_; ++i) depend_on(i);
      loads_.clear();
      stores_.clear();
      last_barrier_ = current_;
      if (role == Role::full_barrier) last_full_barrier_ = current_;
    }
  }

  const Function& function_;
  const Datapath& datapath_;
  Dependences graph_;
  std::uint32_t current_ = 0;
  std::unordered_map<RegisterId, RegisterState> registers_;
  std::vector<Access> loads_;  ///< Since the last barrier, and not yet followed by a store.
  std::vector<Access> stores_;
  std::optional<std::uint32_t> last_barrier_;
  std::optional<std::uint32_t> last_full_barrier_;
};

}  // namespace

Dependences find_dependences(const Function& function, Nodes& nodes, const LiveSet& live_on_exit,
                             const Datapath& datapath) {
  DependenceFinder finder(function, datapath);
  for (auto node = nodes.begin(); node != nodes.end(); ++node) finder.add(node);
  return std::move(finder).finish(live_on_exit);
}

}  // namespace hgemmsim::ptx
