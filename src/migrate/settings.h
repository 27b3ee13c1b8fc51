#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "migrate/properties.h"

namespace rowtap {

// Nothing if there is no such file. Throws ErrorKind::kIo, or kUsage for one that Canal could not have read.
std::optional<std::string> read_canal_file(const std::filesystem::path& path);

// Canal runs in `bin`, beside its conf folder, which may since have been copied under another name.
std::filesystem::path canal_path(const std::filesystem::path& conf_dir, const std::filesystem::path& path);

// How one begins the first key of a file, in Java's eyes.
inline constexpr std::string_view kMisreadByteOrderMark = "\u00ef\u00bb\u00bf";

struct PropertyFile {
  // For messages.
  std::string name;
  Properties properties;
  // The keys that the import has taken into account.
  std::set<std::string, std::less<>> used;
};

// Settings as Canal sees them: from the environment, or else from the first file that has the key; with ${key:default}
// replaced; and trimmed. Faults throw ErrorKind::kUsage, and never quote a value.
class Settings {
 public:
  // The files and `warnings` must outlive this. `destination` is empty for the server's own settings.
  Settings(std::vector<PropertyFile*> files, std::string destination, std::vector<std::string>& warnings);

  std::optional<std::string> find(const std::string& key);
  // With no ${…} replaced, as Canal hands it to Kafka's client.
  std::optional<std::string> literal(const std::string& key);
  // These take a blank one for unset.
  std::string text(const std::string& key, std::string_view fallback = {});
  // In option_spelling(). The first word is the default.
  std::string choice(const std::string& key, const std::vector<std::string_view>& words);
  bool flag(const std::string& key);
  std::optional<std::int64_t> number(const std::string& key, std::int64_t least, std::int64_t most);

  // Has a setting that was read listed as not carried over.
  void leave(const std::string& key);
  void warn(const std::string& key, std::string_view message);
  [[noreturn]] void fail(const std::string& key, std::string_view problem) const;

 private:
  [[nodiscard]] std::string origin_of(const std::string& key) const;
  // `key` is the setting that is being read.
  std::string expand(std::string_view text, const std::string& key);
  std::string resolve(const std::string& reference, const std::string& key);

  std::vector<PropertyFile*> files_;
  std::string destination_;
  std::vector<std::string>* warnings_;
  int expansions_ = 0;
};

// As Java's String.trim().
std::string trimmed(std::string_view text);

}  // namespace rowtap
