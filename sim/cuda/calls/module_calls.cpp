// Modules: those that nvcc's code registers before main, and those that a program loads.
#include <fmt/format.h>

#include "sim/base/platform/files.hpp"
#include "sim/cuda/calls/work_of.hpp"

namespace hgemmsim::cuda {
namespace {

constexpr std::uint32_t kWrapperMagic = 0x4662'43b1;

/// Reads a module image from the program: a fat binary or its wrapper, a cubin, or PTX text.
std::string read_code(Client& client, Address image) {
  if (client.read<std::uint32_t>(image) == kWrapperMagic)
    image = client.read<FatBinaryWrapper>(image).image;
  if (!is_binary_image(client.read_image(image, 4))) return client.read_text(image);
  return client.read_image(image, image_bytes(client.read_image(image, kImageHeaderBytes)));
}

Handle add_module(Call& call, std::function<std::string()> image) {
  Context& context = call.context;
  const std::string name = fmt::format("module {}", ++context.modules_made);
  return context.add(context.modules,
                     std::make_shared<Module>(name, std::move(image), call.gpu,
                                              context.options.run.isa, call.memory));
}

void load_module(Call& call, Out<Handle> handle, const std::string& code) {
  const Handle added = add_module(call, [code] { return code; });
  call.context.modules.get(added)->running();
  handle.set(added);
}

void load_module_file(Call& call, Out<Handle> handle, Address name) {
  std::string code;
  try {
    code = read_file(call.client.resolve(call.client.read_text(name)));
  } catch (const InputError& error) {
    throw Failure{Error::file_not_found, error.what()};
  }
  load_module(call, handle, code);
}

void unload_module(Call& call, Handle handle) {
  Context& context = call.context;
  const std::shared_ptr<Module> module = context.modules.get(handle);
  context.modules.remove(handle);
  std::erase_if(context.functions,
                [&](const auto& entry) { return entry.second->module == module; });
  std::erase_if(context.symbols, [&](const auto& entry) { return entry.second.module == module; });
  context.command_processor.flush_prints();
}

template <bool kManaged>
void register_variable(Call& call, Handle module, Address on_host, Address /*unused*/, Address name,
                       int /*external*/, std::uint64_t bytes) {
  const Symbol& symbol = call.context.symbols[on_host] = {
      call.context.modules.get(module), call.client.read_text(name), bytes, kManaged};
  if (kManaged) symbol.module->mark_managed(symbol.name);
}

/// Host code reaches a __managed__ variable through a pointer, and names it by its address.
bool bind_managed_variables(Call& call, Handle handle) {
  const std::shared_ptr<Module>& module = call.context.modules.get(handle);
  std::map<Address, Symbol> bound;
  for (const auto& [pointer, symbol] : call.context.symbols) {
    if (symbol.module != module || !symbol.is_managed) continue;
    const Address address = memory_of(symbol).address;
    call.client.write(pointer, address);
    bound[address] = {symbol.module, symbol.name, symbol.bytes};
  }
  call.context.symbols.merge(bound);
  return true;
}

void find_kernel(Call& call, Out<Handle> handle, Handle module_handle, Address name) {
  Context& context = call.context;
  const auto function =
      std::make_shared<Function>(context.modules.get(module_handle), call.client.read_text(name));
  require(function->module->has_kernel(function->name), Error::symbol_not_found);
  for (const auto& [known, other] : context.functions) {
    if (other->module == function->module && other->name == function->name)
      return handle.set(known);
  }
  handle.set(context.add(context.functions, function));
}

void find_global(Call& call, Optional<Address> address, Optional<std::uint64_t> bytes,
                 Handle module, Address name) {
  const Allocation* variable =
      call.context.modules.get(module)->variable(call.client.read_text(name));
  if (variable == nullptr) throw Failure{Error::symbol_not_found};
  address.set(variable->address);
  bytes.set(variable->bytes);
}

}  // namespace

Allocation& memory_of(const Symbol& symbol) {
  Allocation* variable = symbol.module->variable(symbol.name);
  if (variable == nullptr)
    throw Failure{Error::invalid_symbol, "its module has no variable " + symbol.name};
  return *variable;
}

void add_module_calls(CallTable& table) {
  table.add_unfailing("__cudaRegisterFatBinary", [](Call& call, Address wrapper) {
    return add_module(call,
                      [&client = call.client, wrapper] { return read_code(client, wrapper); });
  });
  table.add_unfailing("__cudaRegisterFatBinaryEnd", [](Call&) {});
  table.add_unfailing("__cudaUnregisterFatBinary cuModuleUnload cuLibraryUnload cudaLibraryUnload",
                      unload_module);
  table.add_unfailing("__cudaRegisterFunction", [](Call& call, Handle module, Address on_host,
                                                   Address /*unused*/, Address name) {
    call.context.functions[on_host] =
        std::make_shared<Function>(call.context.modules.get(module), call.client.read_text(name));
  });
  table.add_unfailing("__cudaRegisterVar", register_variable<false>);
  table.add_unfailing("__cudaRegisterManagedVar", register_variable<true>);
  table.add_unfailing("__cudaInitModule", bind_managed_variables);
  // The simulator treats a CUkernel as a CUfunction, and a CUlibrary as a CUmodule.
  table.add_unfailing("__cudaGetKernel cudaGetKernel cudaGetFuncBySymbol cuKernelGetFunction",
                      [](Call& call, Out<Handle> handle, Handle function) {
                        call.context.functions.get(function);
                        handle.set(function);
                      });
  table.add("cuLibraryGetModule", [](Call& call, Out<Handle> handle, Handle library) {
    call.context.modules.get(library);
    handle.set(library);
  });

  // A module belongs to a context, but a library does not.
  table.add("cuModuleLoad", [](Call& call, Out<Handle> handle, Address name) {
    call.require_context();
    load_module_file(call, handle, name);
  });
  table.add("cuModuleLoadData cuModuleLoadDataEx cuModuleLoadFatBinary",
            [](Call& call, Out<Handle> handle, Address image) {
              call.require_context();
              load_module(call, handle, read_code(call.client, image));
            });
  table.add("cuLibraryLoadFromFile cudaLibraryLoadFromFile", load_module_file);
  table.add("cuLibraryLoadData cudaLibraryLoadData",
            [](Call& call, Out<Handle> handle, Address image) {
              load_module(call, handle, read_code(call.client, image));
            });
  table.add("cuModuleGetFunction cuLibraryGetKernel cudaLibraryGetKernel", find_kernel);
  table.add("cuModuleGetGlobal cuLibraryGetGlobal cudaLibraryGetGlobal", find_global);
  table.add("cudaGetSymbolAddress", [](Call& call, Out<Address> address, Address symbol) {
    address.set(memory_of(call.context.symbols.get(symbol)).address);
  });
  table.add("cudaGetSymbolSize", [](Call& call, Out<std::uint64_t> bytes, Address symbol) {
    bytes.set(call.context.symbols.get(symbol).bytes);
  });
}

}  // namespace hgemmsim::cuda
