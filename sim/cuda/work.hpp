#pragma once

#include <array>
#include <memory>
#include <variant>
#include <vector>

#include "sim/cuda/module.hpp"

// The kinds of work that a stream or a graph node can hold.
namespace hgemmsim::cuda {

struct KernelWork {
  std::shared_ptr<Function> function;
  Launch launch;
  std::optional<int> priority;  ///< None: the stream's priority.
  std::optional<int> gpu;       ///< Set in a captured graph. None: the stream's GPU.
};

/// A pitched region of memory: rows, grouped in slices.
struct Rows {
  Address address = 0;
  std::uint64_t pitch = 0, slice_pitch = 0;
};

struct CopyWork {
  Rows to, from;
  std::uint64_t width = 0, height = 1, depth = 1;  ///< The width is in bytes.
  /// The source's bytes, if they had to be read before the copy could be executed.
  std::shared_ptr<const std::vector<std::byte>> staged = {};

  std::uint64_t bytes() const { return width * height * depth; }
};

struct FillWork {
  Rows to;
  std::uint32_t value = 0, element_bytes = 1;
  std::uint64_t width = 0, height = 1;  ///< The width is in elements.
};

/// A prefetch of managed memory to a GPU, or to Paging::kHost.
struct PrefetchWork {
  Address address = 0;
  std::uint64_t bytes = 0;
  int processor = 0;
};

struct HostWork {
  Address function = 0;
  std::array<Word, 3> arguments{};
};

/// A graph's allocation, from a cudaMallocAsync that was captured.
struct AllocateWork {
  Address address = 0;
  std::shared_ptr<void> ownership;  ///< From AddressSpace::give_to_graph().
};

struct FreeWork {
  Address address = 0;
};

/// A stream memory operation: it writes a word, or holds the stream until the word passes a test.
struct ValueWork {
  /// The tests are numbered as in CUstreamWaitValue_flags.
  enum class Operation : std::uint8_t { at_least, equal, any_bit, any_bit_in_neither, write };

  Operation operation = Operation::write;
  Address address = 0;
  std::uint64_t value = 0;
  int bytes = 4;

  /// Whether the stream can go on when memory holds `word`.
  bool lets_pass(std::uint64_t word) const;
};

using Work = std::variant<std::monostate, KernelWork, CopyWork, FillWork, PrefetchWork, HostWork,
                          AllocateWork, FreeWork, ValueWork>;

struct Graph {
  struct Node {
    Work work;
    std::vector<std::size_t> after;
    Handle handle = 0;  ///< 0 until a handle is given to the program.
  };

  std::vector<Node> nodes;
  std::weak_ptr<void> instance = {};  ///< Valid while the latest instance exists.

  /// A topological order of the nodes. It omits some if the graph has a cycle.
  std::vector<std::size_t> order() const;
};

}  // namespace hgemmsim::cuda
