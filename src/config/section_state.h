#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "config/document.h"
#include "config/section.h"

namespace rowtap {

struct Section::State {
  struct Document {
    // Empty for flags.
    std::string name;
    std::filesystem::path directory;
    ConfigNode root;
  };

  std::shared_ptr<Document> document;
  ConfigNode* table = nullptr;

  // Null if absent.
  [[nodiscard]] ConfigNode* find(std::string_view key) const;
  // Also notes the key as valid.
  [[nodiscard]] ConfigNode* ask(std::string_view key) const;
  [[nodiscard]] SettingOrigin origin(const ConfigNode& node) const;
  [[noreturn]] void refuse_type(const ConfigNode& node, std::string_view expected) const;
  // With its variables replaced.
  [[nodiscard]] std::string text(const ConfigNode& node, std::string_view expected = "text in quotes") const;
  // Text, or a number's digits.
  [[nodiscard]] std::string amount(const ConfigNode& node, std::string_view expected) const;
  // For text_table(). TOML makes tables of the dotted parts of a name.
  void collect_texts(ConfigNode& node, const std::string& prefix,
                     std::vector<std::pair<std::string, std::string>>& entries) const;
  [[nodiscard]] Section open(ConfigNode& node, std::string_view header) const;
};

}  // namespace rowtap
