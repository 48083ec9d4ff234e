#pragma once

#include <dlfcn.h>

#include <string>
#include <vector>

#include "sim/base/error.hpp"

namespace hgemmsim {

/// A C library that is loaded at run time, so that building needs neither it nor its headers. It
/// stays loaded: NVIDIA's libraries do not survive being unloaded.
class SharedLibrary {
 public:
  /// Loads the first of `names` that can be loaded.
  explicit SharedLibrary(const std::vector<std::string>& names) {
    for (const std::string& name : names)
      if (handle_ == nullptr) handle_ = dlopen(name.c_str(), RTLD_NOW);
  }

  bool loaded() const { return handle_ != nullptr; }

  /// Calls a function that returns a status. The arguments must have its parameters' exact types.
  template <class... Arguments>
  int call(const char* function, Arguments... arguments) const {
    void* address = dlsym(handle_, function);
    if (address == nullptr)
      throw InputError(std::string("the NVIDIA software is too old: it lacks ") + function);
    return reinterpret_cast<int (*)(Arguments...)>(address)(arguments...);
  }

 private:
  void* handle_ = nullptr;
};

}  // namespace hgemmsim
