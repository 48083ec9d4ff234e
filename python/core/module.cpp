// hgemmsim._core, which joins Python to Session. The package's Python files check the arguments,
// and give users their interface.
#include <nanobind/nanobind.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <system_error>

#include "python/core/call_scope.hpp"
#include "python/core/request.hpp"
#include "sim/base/platform/host.hpp"
#include "sim/config/key_value.hpp"
#include "sim/config/load_config.hpp"
#include "sim/isa/unsupported_sass.hpp"
#include "sim/report/version.hpp"
#include "sim/workload/kernel_code.hpp"

namespace hgemmsim::python {
namespace {

namespace nb = nanobind;
using Words = std::vector<std::string>;

/// Raises the exception that hgemmsim/_errors.py makes of the simulator's message.
void raise_as(const char* type, const std::exception& error) {
  const nb::object errors = nb::module_::import_("hgemmsim._errors");
  const nb::object message =
      errors.attr("in_python_terms")(python_text(with_plain_names(error.what())));
  PyErr_SetObject(errors.attr(type).ptr(), message.ptr());
}

void translate_exception(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const UnsupportedSass& error) {
    raise_as("UnsupportedSass", error);
  } catch (const InputError& error) {
    raise_as("BadInput", error);
  } catch (const KernelFault& fault) {
    raise_as("KernelFailed", fault);
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::interrupted) throw;
    // Ctrl-C has ended a compiler, and has usually reached this process too.
    if (PyErr_CheckSignals() == 0) PyErr_SetNone(PyExc_KeyboardInterrupt);
  }
}

nb::dict gpu_keys(const std::string& name, const Words& settings) {
  GpuConfig gpu = load_gpu(name, settings);
  nb::dict values;
  for (const Key& key : keys_of(gpu)) {
    const auto to_python = [&]<class Field>(const Field& field) {
      if constexpr (std::is_same_v<Field, Choice> || std::is_same_v<Field, std::string*>)
        return python_text(value_text(key));
      else
        return nb::cast(*field);
    };
    values[key.name.c_str()] = std::visit(to_python, key.field);
  }
  return values;
}

void define_options(nb::module_& module) {
  nb::class_<Options>(module, "Options")
      .def(nb::init<>())
      .def_rw("isa", &Options::isa)
      .def_rw("timing_only", &Options::timing_only)
      .def_rw("fast", &Options::fast)
      .def_rw("warm", &Options::warm)
      .def_rw("checks", &Options::checks)
      .def_rw("check_races", &Options::check_races)
      .def_rw("profile", &Options::profile)
      .def_rw("threads", &Options::threads)
      .def_rw("fast_budget", &Options::fast_budget)
      .def_rw("max_warp_instructions", &Options::max_warp_instructions);
}

void make_request(Request* place, const std::string& gpu, const Words& settings,
                  const std::string& name, const Words& params, const Words& flags,
                  const std::string& workload, const std::string& source_name,
                  const nb::bytes& source) {
  const InMemoryInputs in_memory{workload, source_name, {source.c_str(), source.size()}};
  new (place) Request(gpu, settings, {name, params, flags, in_memory, {"flags"}});
}

void define_module(nb::module_& module) {
  redirect_log();
  nb::register_exception_translator(translate_exception);
  module.attr("version") = std::string(version());
  module.attr("max_threads") = kMaxHostThreads;
  module.def("kernels", built_in_kernels, "The built-in kernels, from the simplest on.");
  module.def("gpus", built_in_gpus, "The built-in GPUs.");
  module.def("can_make_pages", can_make_pages);
  module.def("gpu_keys", gpu_keys);
  module.def("mnk_overrides", [](const std::string& sizes) { return mnk_overrides(sizes); });
  define_options(module);
  nb::class_<Request>(module, "Request")
      .def("__init__", make_request)
      .def("buffers", &Request::buffers)
      .def("gemm_operands", &Request::gemm_operands)
      .def("run", &Request::run);
}

}  // namespace
}  // namespace hgemmsim::python

// NOLINTNEXTLINE: the macro is nanobind's.
NB_MODULE(_core, module) { hgemmsim::python::define_module(module); }
