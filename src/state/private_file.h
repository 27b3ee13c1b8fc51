#pragma once

#include <string>

namespace rowtap {

// A file for its owner alone, which appears whole or not at all. Until it is published, it lies beside its place.
// Failures throw ErrorKind::kIo, or kUsage where something is in the way.
class PrivateFile {
 public:
  // A file that it `replaces` passes its owner on, since a service may run as that user.
  PrivateFile(std::string path, bool replaces);
  PrivateFile(const PrivateFile&) = delete;
  PrivateFile& operator=(const PrivateFile&) = delete;
  ~PrivateFile();

  void write(const std::string& text);
  [[nodiscard]] const std::string& draft_path() const noexcept { return draft_path_; }
  void publish() const;

 private:
  void refuse_what_is_there() const;

  std::string path_;
  bool replaces_;
  std::string draft_path_;
};

}  // namespace rowtap
