#include "relay/wording.h"

#include <fmt/core.h>

namespace rowtap {
namespace {

void replace_all(std::string& text, std::string_view old_words, std::string_view new_words) {
  for (std::size_t at = 0; (at = text.find(old_words, at)) != std::string::npos; at += new_words.size()) {
    text.replace(at, old_words.size(), new_words);
  }
}

}  // namespace

std::string in_source_terms(std::string message) {
  replace_all(message, "pass --schema with", "set `schema` to");
  replace_all(message, "pass --schema", "set `schema`");
  replace_all(message, "--schema", "`schema`");
  replace_all(message, "--exclude", "`exclude`");
  replace_all(message, "--unknown-schema positional", "unknown_schema = \"positional\"");
  replace_all(message, "--statements emit", "statements = \"emit\"");
  replace_all(message, "--from", "`from`");
  return message;
}

std::string in_pipe_terms(std::string message, std::string_view pipe) {
  replace_all(message, "start again with --from behind this transaction", fmt::format("run rowtap pipe skip {}", pipe));
  replace_all(message, "Read the missing files from a backup with rowtap decode or from a replica",
              "Point the source at a replica that has the missing files");
  replace_all(message, "put that file beside the others", "point the source at a replica that has it");
  replace_all(
      message, "copy the data anew and start with --from now",
      fmt::format("copy the data anew with rowtap pipe rewind {0} --to now and rowtap pipe snapshot {0} --clear",
                  pipe));
  replace_all(message, "a new start here", fmt::format("rowtap pipe resume {}", pipe));
  replace_all(message, "start with --from", fmt::format("run rowtap pipe rewind {} --to", pipe));
  replace_all(message, "with --from", fmt::format("with rowtap pipe rewind {} --to", pipe));
  replace_all(message, "or --from", "or --to");
  replace_all(message, "--from", "the start");
  return in_source_terms(std::move(message));
}

}  // namespace rowtap
