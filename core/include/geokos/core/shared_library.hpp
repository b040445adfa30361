#pragma once

#include <dlfcn.h>

#include <initializer_list>
#include <string>

#include "geokos/core/error.hpp"

namespace geokos {

/// A library that is opened on demand and kept open, so that geokos starts without it.
class SharedLibrary {
 public:
  /// The first of these that is installed.
  SharedLibrary(std::initializer_list<std::string> names) {
    for (const auto* name = names.begin(); name != names.end() && handle_ == nullptr; ++name) {
      handle_ = dlopen(name->c_str(), RTLD_NOW | RTLD_LOCAL);
      name_ = *name;
    }
  }

  explicit operator bool() const { return handle_ != nullptr; }
  [[nodiscard]] const std::string& name() const { return name_; }

  template <class Function>
  Function* function(const char* symbol) const {
    void* const address = dlsym(handle_, symbol);
    if (address == nullptr) fail_machine(name_, " has no function ", symbol);
    return reinterpret_cast<Function*>(address);
  }

  /// The arguments must have the function's own types.
  template <class Result, class... Arguments>
  Result call(const char* symbol, Arguments... arguments) const {
    return function<Result(Arguments...)>(symbol)(arguments...);
  }

 private:
  void* handle_ = nullptr;
  std::string name_;
};

}  // namespace geokos
