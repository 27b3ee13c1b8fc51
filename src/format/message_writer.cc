#include "rowtap/message_writer.h"

#include <algorithm>
#include <vector>

#include "base/fail.h"
#include "rowtap/json_writer.h"

namespace rowtap {

class MessageWriter::Impl {
 public:
  std::span<const Message> messages(const Change& change) {
    lines.clear();
    key_.clear();
    lines.append(change);
    message_ = {.value = lines.text().substr(0, lines.text().size() - 1)};
    if (change.table == nullptr) return {&message_, 1};
    const Row image = change.after.empty() ? change.before : change.after;
    row_.assign(image.begin(), image.end());
    key_row_.assign(image.size(), Value());
    for (const std::size_t column : change.table->primary_key) {
      if (row_[column].is_absent() && !change.before.empty()) row_[column] = change.before[column];
      key_row_[column] = row_[column];
    }
    if (!change.table->primary_key.empty()) key_.append_row(*change.table, key_row_);
    message_.key = key_.text();
    message_.row = row_;
    return {&message_, 1};
  }

  JsonWriter lines;

 private:
  JsonWriter key_;
  std::vector<Value> row_;
  std::vector<Value> key_row_;
  Message message_;
};

MessageWriter::MessageWriter(const FormatOptions& options) : impl_(std::make_unique<Impl>()) {
  if (options.format != Format::kJson) fail(ErrorKind::kUsage, "only the json format can be written");
}
MessageWriter::MessageWriter(MessageWriter&& other) noexcept = default;
MessageWriter& MessageWriter::operator=(MessageWriter&& other) noexcept = default;
MessageWriter::~MessageWriter() = default;

std::span<const Message> MessageWriter::messages(const Change& change) { return impl_->messages(change); }

void MessageWriter::append(const Change& change) { impl_->lines.append(change); }

std::string_view MessageWriter::text() const noexcept { return impl_->lines.text(); }

void MessageWriter::clear() { impl_->lines.clear(); }

}  // namespace rowtap
