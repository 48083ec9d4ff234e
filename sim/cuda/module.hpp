#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "sim/cuda/address_space.hpp"
#include "sim/cuda/fat_binary.hpp"
#include "sim/workload/kernel_code.hpp"

namespace hgemmsim::cuda {

/// Converts an error of a reader, the executor or a tool to a CUDA error.
Failure failure_from(const InputError& cause, Error error);

/// The GPU code and variables of one source file, read on first use. Member functions throw Failure
/// if the module has no code that can run.
class Module {
 public:
  /// `image` gives a fat binary, a cubin or a PTX text. `name` is for messages.
  Module(std::string name, std::function<std::string()> image, const GpuConfig& gpu,
         std::optional<Isa> isa, AddressSpace& memory);
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module();

  bool has_kernel(const std::string& kernel);
  /// Reads a kernel. If its SASS cannot run and was not asked for, warns and reads its PTX instead.
  Program read(const std::string& kernel);
  /// The cubin or the PTX that runs, and the image that it came from.
  const CodeImage& running();
  int source_version();
  /// The cubin or the PTX that read() took this program from.
  const CodeImage& image_of(const Program& program);
  /// The base address of the module's variables. It is unique to the module.
  Address base() const { return base_; }

  /// Marks a variable as __managed__. Call this before the module is loaded.
  void mark_managed(const std::string& variable) { managed_.insert(variable); }
  /// The variable with this name; null if there is none.
  Allocation* variable(const std::string& variable_name);
  /// The module's variables, with their device addresses.
  const std::vector<DeviceVariable>& variables();
  Allocation& memory_of(const DeviceVariable& variable);
  /// Copies the current values of the __constant__ variables into `program`.
  void update_constants(Program& program);
  /// Gives the variables their initial values: on one GPU, or on all.
  void reset_variables(std::optional<int> gpu = {});

 private:
  /// `first_kernel`, if it is not empty, is about to be read.
  void load(const std::string& first_kernel = "");
  void choose_code(const std::string& first_kernel);
  /// Returns false, with a warning, if a tool is missing or fails and PTX can run instead.
  bool load_sass(const CodeImage& source, const std::string& first_kernel);
  /// Makes `text_` the listing that holds this kernel of a large cubin.
  void list_kernel(const std::string& kernel);
  KernelText ptx_text() const;
  void place_variables();
  Address address_of(const DeviceVariable& variable) const;

  std::string name_;
  std::function<std::string()> image_;
  const GpuConfig& gpu_;
  std::optional<Isa> isa_;
  AddressSpace& memory_;
  std::set<std::string> managed_;

  bool loaded_ = false;
  CodeImage running_;
  std::optional<CodeImage> ptx_;  ///< Absent if the module has no PTX, or SASS was asked for.
  int source_version_ = 0;
  KernelText text_;
  /// The kernels of a cubin that is too large to disassemble whole. `text_` then has the code of
  /// `listed_kernel_` alone.
  std::map<std::string, std::size_t> large_cubin_symbols_;
  std::string listed_kernel_;
  Address base_ = 0;
  std::vector<DeviceVariable> variables_;
};

/// A kernel, with the attributes that the program has set.
class Function {
 public:
  Function(std::shared_ptr<Module> in, std::string mangled_name)
      : module(std::move(in)), name(std::move(mangled_name)) {}

  Program& program();

  std::shared_ptr<Module> module;
  std::string name;
  std::optional<int> max_dynamic_shared_bytes;
  int preferred_carve_out = -1, cluster_policy = 0;
  std::array<int, 3> required_cluster{};
  bool allows_large_clusters = false;

 private:
  std::optional<Program> program_;
  std::optional<Failure> refusal_;
};

}  // namespace hgemmsim::cuda
