// Graphs: captured from streams, or built node by node.
#include <algorithm>

#include "sim/cuda/calls/work_of.hpp"

namespace hgemmsim::cuda {
namespace {

/// cudaStreamCaptureStatus.
int capture_status(Call& call, const Stream& stream) {
  require(&stream != &call.streams.legacy(stream.gpu) ||
              !call.streams.captures_blocking_stream(stream.gpu),
          Error::stream_capture_implicit);
  if (!stream.end.is_captured()) return 0;
  return stream.end.recording->is_invalidated ? 2 : 1;
}

std::size_t node_index(const Graph& graph, Handle handle) {
  const auto found = std::ranges::find(graph.nodes, handle, &Graph::Node::handle);
  require(found != graph.nodes.end());
  return found - graph.nodes.begin();
}

std::vector<std::size_t> node_indices(Call& call, const Graph& graph, Address handles,
                                      std::uint64_t count) {
  std::vector<std::size_t> indices;
  for (const Handle handle : call.client.read_array<Handle>(handles, count))
    indices.push_back(node_index(graph, handle));
  return indices;
}

/// Finds a node by its handle, searching every graph.
Graph::Node& find_node(Call& call, Handle handle) {
  for (auto& [graph_handle, graph] : call.context.graphs) {
    const auto found = std::ranges::find(graph.nodes, handle, &Graph::Node::handle);
    if (found != graph.nodes.end()) return *found;
  }
  throw Failure{Error::invalid_value};
}

void add_node(Call& call, Out<Handle> handle, Graph& graph, Address after, std::uint64_t count,
              Work work) {
  graph.nodes.push_back(
      {std::move(work), node_indices(call, graph, after, count), call.context.new_handle()});
  handle.set(graph.nodes.back().handle);
}

Work kernel_node(Call& call, Address parameters) {
  const auto node = call.client.read<KernelNodeParameters>(parameters);
  return kernel_of(call, node.function, {node.grid, node.block, node.shared_bytes}, node.arguments,
                   node.extra);
}
Work copy_node(Call& call, Address parameters) {
  return copy_of(call, call.client.read<CopyParameters>(parameters));
}
Work fill_node(Call& call, Address parameters) {
  return fill_of(call, call.client.read<FillParameters>(parameters));
}
Work host_node(Call& call, Address parameters) {
  const auto [function, data] = call.client.read<std::array<Word, 2>>(parameters);
  require(function != 0);
  return HostWork{function, {data}};
}
Work empty_node(Call& /*call*/, Address /*parameters*/) { return {}; }

template <Work (*kRead)(Call&, Address)>
void add_node_of(Call& call, Out<Handle> handle, Graph& graph, Address after, std::uint64_t count,
                 Address parameters) {
  add_node(call, handle, graph, after, count, kRead(call, parameters));
}

void replace_work(Graph::Node& node, Work work) {
  require(work.index() == node.work.index());
  node.work = std::move(work);
}

template <Work (*kRead)(Call&, Address)>
void set_node(Call& call, Handle node, Address parameters) {
  replace_work(find_node(call, node), kRead(call, parameters));
}

template <Work (*kRead)(Call&, Address)>
void set_instance_node(Call& call, Handle instance, Handle node, Address parameters) {
  Graph& graph = call.context.instances.get(instance).graph;
  replace_work(graph.nodes[node_index(graph, node)], kRead(call, parameters));
}

void end_capture(Call& call, Stream& stream, Optional<Handle> handle) {
  handle.set(0);
  Graph graph = Streams::end_capture(stream, call.thread_id);
  for (Graph::Node& node : graph.nodes) node.handle = call.context.new_handle();
  handle.set(call.context.add(call.context.graphs, std::move(graph)));
}

void list_nodes(Call& call, Graph& graph, Address to, Out<std::uint64_t> count) {
  const std::uint64_t room =
      to == 0 ? graph.nodes.size() : call.client.read<std::uint64_t>(count.address);
  for (std::uint64_t i = 0; to != 0 && i < room; ++i)
    call.client.write(to + i * sizeof(Handle), i < graph.nodes.size() ? graph.nodes[i].handle : 0);
  count.set(std::min<std::uint64_t>(room, graph.nodes.size()));
}

void add_edges(Call& call, Graph& graph, Address from, Address to, Address kinds,
               std::uint64_t count) {
  if (kinds != 0) unsupported("edge data");
  const std::vector<std::size_t> sources = node_indices(call, graph, from, count);
  const std::vector<std::size_t> targets = node_indices(call, graph, to, count);
  for (std::size_t i = 0; i < count; ++i) {
    std::vector<std::size_t>& after = graph.nodes[targets[i]].after;
    require(std::ranges::count(after, sources[i]) == 0);
    after.push_back(sources[i]);
  }
}

bool has_memory_nodes(const Graph& graph) {
  return std::ranges::any_of(graph.nodes, [](const Graph::Node& node) {
    return std::holds_alternative<AllocateWork>(node.work) ||
           std::holds_alternative<FreeWork>(node.work);
  });
}

void instantiate(Call& call, Out<Handle> handle, Graph& graph, Word flags) {
  constexpr Word kAutoFreeOnLaunch = 1;
  if (graph.order().size() != graph.nodes.size())
    throw Failure{Error::invalid_value, "the graph has a cycle"};
  // A graph with allocations may have one instance: two would use the same memory.
  require(graph.instance.expired() || !has_memory_nodes(graph), Error::not_supported);
  GraphInstance instance{.graph = graph, .frees_on_launch = (flags & kAutoFreeOnLaunch) != 0};
  graph.instance = instance.token;
  handle.set(call.context.add(call.context.instances, std::move(instance)));
}

void launch_graph(Call& call, Handle handle, Stream& stream) {
  GraphInstance& instance = call.context.instances.get(handle);
  for (const Graph::Node& node : instance.graph.nodes) {
    const auto* allocation = std::get_if<AllocateWork>(&node.work);
    if (allocation != nullptr && !instance.frees_on_launch &&
        !call.memory.find(allocation->address)->is_freed)
      throw Failure{Error::invalid_value, "memory that its last launch allocated is not yet freed"};
  }
  call.streams.launch(stream, instance);
}

void update_instance(Call& call, Handle handle, Graph& graph, Out<UpdateResult> result) {
  constexpr int kTopologyChanged = 2;
  constexpr int kTypeChanged = 3;
  std::vector<Graph::Node>& nodes = call.context.instances.get(handle).graph.nodes;
  const auto kind = [](const Graph::Node& node) { return node.work.index(); };
  int change = std::ranges::equal(nodes, graph.nodes, {}, kind, kind) ? 0 : kTypeChanged;
  if (!std::ranges::equal(nodes, graph.nodes, {}, &Graph::Node::after, &Graph::Node::after))
    change = kTopologyChanged;
  result.set({change});
  require(change == 0, Error::graph_exec_update_failure);
  for (std::size_t i = 0; i < nodes.size(); ++i) nodes[i].work = graph.nodes[i].work;
}

}  // namespace

void add_graph_calls(CallTable& table) {
  table.add("cudaStreamBeginCapture cuStreamBeginCapture_v2",
            [](Call& call, Stream& stream, CaptureMode mode) {
              call.streams.begin_capture(stream, mode, call.thread_id);
            });
  table.add("cudaStreamEndCapture cuStreamEndCapture", end_capture);
  table.add("cudaStreamIsCapturing cuStreamIsCapturing",
            [](Call& call, Stream& stream, Out<int> status) {
              status.set(capture_status(call, stream));
            });
  table.add("cudaStreamGetCaptureInfo", [](Call& call, Stream& stream, Out<int> status,
                                           Optional<Handle> id, Address graph, Address nodes) {
    status.set(capture_status(call, stream));
    if (!stream.end.is_captured()) return;
    if (graph != 0 || nodes != 0) unsupported("inspecting a graph during its capture");
    id.set(stream.end.recording->id);
  });
  table.add("cudaThreadExchangeStreamCaptureMode cuThreadExchangeStreamCaptureMode",
            [](Call& call, Out<CaptureMode> mode) {
              mode.set(std::exchange(call.thread.capture_mode,
                                     call.client.read<CaptureMode>(mode.address)));
            });

  table.add("cudaGraphCreate cuGraphCreate", [](Call& call, Out<Handle> handle, unsigned flags) {
    require(flags == 0);
    handle.set(call.context.add(call.context.graphs, Graph{}));
  });
  table.add("cudaGraphClone cuGraphClone", [](Call& call, Out<Handle> handle, Graph& original) {
    require(!has_memory_nodes(original), Error::not_supported);
    Graph graph{original.nodes};
    for (Graph::Node& node : graph.nodes) node.handle = call.context.new_handle();
    handle.set(call.context.add(call.context.graphs, std::move(graph)));
  });
  table.add("cudaGraphDestroy cuGraphDestroy",
            [](Call& call, Handle handle) { call.context.graphs.remove(handle); });
  table.add("cudaGraphGetNodes cuGraphGetNodes", list_nodes);
  table.add("cudaGraphNodeGetType cuGraphNodeGetType", [](Call& call, Handle node, Out<int> type) {
    // The cudaGraphNodeType of each kind of Work.
    constexpr std::array<int, std::variant_size_v<Work>> kNodeTypes = {5, 0, 1, 2, 1, 3, 10, 11};
    type.set(kNodeTypes[find_node(call, node).work.index()]);
  });
  table.add("cudaGraphAddKernelNode", add_node_of<kernel_node>);
  table.add("cudaGraphAddMemcpyNode", add_node_of<copy_node>);
  table.add("cudaGraphAddMemsetNode", add_node_of<fill_node>);
  table.add("cudaGraphAddHostNode", add_node_of<host_node>);
  table.add("cudaGraphAddEmptyNode", add_node_of<empty_node>);
  table.add("cudaGraphAddMemcpyNode1D",
            [](Call& call, Out<Handle> handle, Graph& graph, Address after, std::uint64_t count,
               Address to, Address from, std::uint64_t bytes, CopyKind kind) {
              add_node(call, handle, graph, after, count,
                       copy_of(call, {{to, bytes}, {from, bytes}, bytes}, kind));
            });
  table.add("cudaGraphAddDependencies", add_edges);
  table.add("cudaGraphKernelNodeSetParams", set_node<kernel_node>);
  table.add("cudaGraphMemcpyNodeSetParams", set_node<copy_node>);
  table.add("cudaGraphMemsetNodeSetParams", set_node<fill_node>);

  table.add("cudaGraphInstantiate cudaGraphInstantiateWithFlags cuGraphInstantiateWithFlags",
            instantiate);
  table.add("cudaGraphLaunch cuGraphLaunch", launch_graph);
  table.add("cudaGraphUpload cuGraphUpload",
            [](Call& call, Handle handle, Stream&) { call.context.instances.get(handle); });
  table.add("cudaGraphExecUpdate cuGraphExecUpdate_v2", update_instance);
  table.add("cudaGraphExecKernelNodeSetParams", set_instance_node<kernel_node>);
  table.add("cudaGraphExecMemcpyNodeSetParams", set_instance_node<copy_node>);
  table.add("cudaGraphExecMemsetNodeSetParams", set_instance_node<fill_node>);
  table.add("cudaGraphExecDestroy cuGraphExecDestroy",
            [](Call& call, Handle handle) { call.context.instances.remove(handle); });
}

}  // namespace hgemmsim::cuda
