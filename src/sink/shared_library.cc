#include "sink/shared_library.h"

#include <dlfcn.h>

#include <utility>

#include "base/fail.h"

namespace rowtap {

SharedLibrary::SharedLibrary(const char* file, std::string need, std::string package)
    : need_(std::move(need)), package_(std::move(package)), handle_(::dlopen(file, RTLD_NOW)) {
  if (handle_ == nullptr) fail_loading();
}

void* SharedLibrary::address_of(const char* name) const {
  void* const address = ::dlsym(handle_, name);
  if (address == nullptr) fail_loading();
  return address;
}

void SharedLibrary::fail_loading() const {
  fail(ErrorKind::kUnsupported, "{}: {}; install it (on Debian, {})", need_, ::dlerror(), package_);
}

}  // namespace rowtap
