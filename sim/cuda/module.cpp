#include "sim/cuda/module.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "sim/driver/read_module.hpp"
#include "sim/frontend/ptx/read_ptx.hpp"
#include "sim/frontend/toolchain/cubin_symbols.hpp"
#include "sim/frontend/toolchain/toolkit.hpp"
#include "sim/isa/unsupported_sass.hpp"
#include "sim/workload/variables.hpp"

namespace hgemmsim::cuda {
namespace {

/// The offset from the module's base at which the program addresses its __constant__ variables.
constexpr std::uint64_t kConstantsOffset = kModuleSpacing / 2;

template <class Action>
auto failing_with(Error error, Action action) {
  try {
    return action();
  } catch (const InputError& cause) {
    throw failure_from(cause, error);
  }
}

Failure missing_code(const std::vector<CodeImage>& images, const GpuConfig& gpu, bool wants_ptx) {
  std::vector<std::string> targets;
  targets.reserve(images.size());
  for (const CodeImage& image : images) targets.push_back(image.target());
  const std::string fix = wants_ptx ? virtual_target(gpu.isa.target) : gpu.isa.target;
  return {Error::no_kernel_image_for_device,
          fmt::format("the program has code for [{}] and no {} that the {} can run; build it with "
                      "'nvcc -arch={}'",
                      fmt::join(targets, ", "), wants_ptx ? "PTX" : "code", gpu.name, fix)};
}

}  // namespace

Failure failure_from(const InputError& cause, Error error) {
  const bool is_sass = dynamic_cast<const UnsupportedSass*>(&cause) != nullptr;
  return {error, with_plain_names(cause.what()) +
                     (is_sass ? "\nIf the program holds PTX too, try --isa ptx." : "")};
}

Module::Module(std::string name, std::function<std::string()> image, const GpuConfig& gpu,
               std::optional<Isa> isa, AddressSpace& memory)
    : name_(std::move(name)), image_(std::move(image)), gpu_(gpu), isa_(isa), memory_(memory) {}

Module::~Module() {
  for (const DeviceVariable& variable : variables_) memory_.remove_variable(address_of(variable));
}

void Module::load(const std::string& first_kernel) {
  if (loaded_) return;
  choose_code(first_kernel);
  place_variables();
  loaded_ = true;
}

void Module::choose_code(const std::string& first_kernel) {
  const std::vector<CodeImage> images =
      failing_with(Error::invalid_kernel_image, [&] { return unpack_images(image_(), &gpu_.isa); });
  const CodeImage* cubin = choose_image(images, Isa::sass, gpu_.isa);
  const CodeImage* ptx = choose_image(images, Isa::ptx, gpu_.isa);
  const bool takes_sass = gpu_.isa.takes_sass() && isa_ != Isa::ptx;
  const CodeImage* source = takes_sass && cubin != nullptr ? cubin : ptx;
  if (source == nullptr) throw missing_code(images, gpu_, !takes_sass);
  if (ptx != nullptr && !(takes_sass && isa_)) ptx_ = *ptx;
  source_version_ = source->version;
  failing_with(source == ptx ? Error::invalid_ptx : Error::invalid_kernel_image, [&] {
    if (takes_sass && load_sass(*source, first_kernel)) return;
    large_cubin_symbols_.clear();
    source_version_ = ptx->version;
    running_ = *ptx;
    text_ = ptx_text();
  });
}

bool Module::load_sass(const CodeImage& source, const std::string& first_kernel) try {
  running_ = source;
  if (source.isa == Isa::ptx) {
    running_ = {Isa::sass, gpu_.isa.version(), false,
                assemble_ptx(source.bytes, name_ + " (PTX)", {}, gpu_.isa.target)};
  }
  if (running_.bytes.size() >= kLargeCubinBytes)
    large_cubin_symbols_ = kernel_symbols(running_.bytes, name_);
  if (large_cubin_symbols_.empty()) {
    text_ = {Isa::sass, disassemble(running_.bytes, name_), name_ + " (SASS)"};
  } else {
    // The listing of any kernel shows the module's variables.
    list_kernel(large_cubin_symbols_.contains(first_kernel) ? first_kernel
                                                            : large_cubin_symbols_.begin()->first);
  }
  return true;
} catch (const InputError& cause) {
  if (!ptx_) throw;
  warn_of_fallback_to_ptx(cause);
  return false;
}

void Module::list_kernel(const std::string& kernel) {
  if (kernel == listed_kernel_) return;
  text_ = {Isa::sass, disassemble(running_.bytes, name_, large_cubin_symbols_.at(kernel)),
           name_ + " (SASS)"};
  listed_kernel_ = kernel;
}

KernelText Module::ptx_text() const {
  return counted_ptx(ptx_->bytes, name_ + " (PTX)", {}, gpu_.isa.target);
}

void Module::place_variables() {
  if (base_ == 0) base_ = memory_.next_module_base();
  variables_ =
      failing_with(text_.isa == Isa::ptx ? Error::invalid_ptx : Error::invalid_kernel_image,
                   [&] { return module_variables(text_, base_); });
  std::erase_if(variables_, [](const DeviceVariable& one) { return one.initial.empty(); });
  for (const bool constant : {false, true}) {
    const Address start = base_ + (constant ? kConstantsOffset : 0);
    const auto belongs = [&](const DeviceVariable& one) {
      return is_constant_variable(one.address) == constant;
    };
    std::uint64_t bytes = 0;
    for (const DeviceVariable& one : variables_) {
      if (belongs(one)) bytes = std::max(bytes, address_of(one) + one.initial.size() - start);
    }
    if (bytes == 0) continue;
    const Storage storage = memory_.make_storage(start, bytes, !constant && !managed_.empty());
    for (const DeviceVariable& one : variables_) {
      if (!belongs(one)) continue;
      memory_.add_variable(
          {managed_.contains(one.name) ? Allocation::Kind::managed : Allocation::Kind::device,
           address_of(one), one.initial.size(),
           Storage(storage, storage.get() + (address_of(one) - start)), one.name});
    }
  }
  reset_variables();
}

Address Module::address_of(const DeviceVariable& variable) const {
  if (!is_constant_variable(variable.address)) return variable.address;
  return base_ + kConstantsOffset + (variable.address - kConstantVariables);
}

bool Module::has_kernel(const std::string& kernel) {
  load(kernel);
  if (!large_cubin_symbols_.empty()) return large_cubin_symbols_.contains(kernel);
  return std::ranges::count(kernel_names(text_), kernel) != 0;
}

Program Module::read(const std::string& kernel) {
  require(has_kernel(kernel), Error::invalid_device_function);
  return failing_with(Error::not_supported, [&] {
    if (!large_cubin_symbols_.empty()) list_kernel(kernel);
    try {
      return read_kernel(text_, kernel, gpu_, base_);
    } catch (const UnsupportedSass& refusal) {
      if (!ptx_) throw;
      warn_of_fallback_to_ptx(refusal);
    }
    // The module's other kernels still run from SASS, and share its variables with this one.
    const KernelText code = ptx_text();
    return read_ptx(code.text, code.file, kernel, gpu_, code.registers_of(kernel), base_,
                    variables_);
  });
}

const CodeImage& Module::image_of(const Program& program) {
  return program.isa == running().isa ? running_ : ptx_.value();
}

const CodeImage& Module::running() {
  load();
  return running_;
}

int Module::source_version() {
  load();
  return source_version_;
}

Allocation* Module::variable(const std::string& variable_name) {
  const auto found = std::ranges::find(variables(), variable_name, &DeviceVariable::name);
  return found == variables_.end() ? nullptr : &memory_of(*found);
}

const std::vector<DeviceVariable>& Module::variables() {
  load();
  return variables_;
}

Allocation& Module::memory_of(const DeviceVariable& variable) {
  return *memory_.find(address_of(variable));
}

void Module::update_constants(Program& program) {
  for (const DeviceVariable& one : variables()) {
    if (!is_constant_variable(one.address)) continue;
    std::ranges::copy(memory_of(one).data(), program.constant_banks[kConstantVariableBank].begin() +
                                                 (one.address - kConstantVariables));
  }
}

void Module::reset_variables(std::optional<int> gpu) {
  if (gpu) memory_.select_variables(*gpu);
  for (const DeviceVariable& one : variables_) {
    if (gpu) {
      memory_.write(address_of(one), one.initial);
    } else {
      memory_.reset_variable(address_of(one), one.initial);
    }
  }
}

Program& Function::program() {
  if (refusal_) throw Failure(*refusal_);
  try {
    if (!program_) program_ = module->read(name);
  } catch (const Failure& failure) {
    refusal_ = failure;
    throw;
  }
  return *program_;
}

}  // namespace hgemmsim::cuda
