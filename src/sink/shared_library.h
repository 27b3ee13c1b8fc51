#pragma once

#include <string>

namespace rowtap {

// A library that is loaded while the program runs, and never unloaded. Faults are ErrorKind::kUnsupported.
class SharedLibrary {
 public:
  // For messages: `need` says who needs which library, and `package` is Debian's.
  SharedLibrary(const char* file, std::string need, std::string package);

  template <typename Function>
  void look_up(const char* name, Function*& function) const {
    function = reinterpret_cast<Function*>(address_of(name));
  }

 private:
  [[nodiscard]] void* address_of(const char* name) const;
  [[noreturn]] void fail_loading() const;

  std::string need_;
  std::string package_;
  void* handle_;
};

}  // namespace rowtap
