#pragma once

#include <dlfcn.h>

#include "core/error.h"

namespace kiln {

// A library that only some files need, so that no other command pays to load it. It is never unloaded.
class SharedLibrary {
 public:
  // Throws Error if it is not installed.
  explicit SharedLibrary(const char* name) : name_(name), handle_(dlopen(name, RTLD_LAZY | RTLD_LOCAL)) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps a message for each thread.
    if (handle_ == nullptr) throw Error("a file needs {}, which cannot be loaded: {}", name, dlerror());
  }

  template <class Function>
  Function* find(const char* function) const {
    void* address = dlsym(handle_, function);
    if (address == nullptr) throw Error("{} has no function {}", name_, function);
    return reinterpret_cast<Function*>(address);
  }

 private:
  const char* name_;
  void* handle_;
};

}  // namespace kiln
