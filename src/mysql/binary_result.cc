#include "mysql/binary_result.h"

#include <mysql.h>

#include <new>

#include "mysql/client.h"

namespace rowtap {
namespace {

std::uint8_t cell_size(enum_field_types type) noexcept {
  switch (type) {
    case MYSQL_TYPE_TINY:
      return 1;
    case MYSQL_TYPE_SHORT:
    case MYSQL_TYPE_YEAR:
      return 2;
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG:
    case MYSQL_TYPE_FLOAT:
      return 4;
    case MYSQL_TYPE_LONGLONG:
    case MYSQL_TYPE_DOUBLE:
      return 8;
    default:
      return 0;
  }
}

}  // namespace

BinaryResult::BinaryResult(Connection& connection)
    : client_(connection.client_.get()), statement_(mysql_stmt_init(client_->handle())) {
  if (statement_ == nullptr) throw std::bad_alloc();
}

BinaryResult::~BinaryResult() {
  const Client::Call call(*client_);
  if (has_more_) client_->abandon();
  // The rows were read past the statement, which would otherwise wait for them.
  if (statement_->state > MYSQL_STMT_PREPARED) statement_->state = MYSQL_STMT_FETCH_DONE;
  client_->handle()->status = MYSQL_STATUS_READY;
  mysql_stmt_close(statement_);
}

std::optional<Failure> BinaryResult::run(std::string_view sql) {
  const Client::Call call(*client_);
  if (mysql_stmt_prepare(statement_, sql.data(), sql.size()) == 0 && mysql_stmt_execute(statement_) == 0) {
    has_more_ = mysql_stmt_field_count(statement_) > 0;
    return {};
  }
  Failure failure = client_->failure();
  if (failure.code == 0) return Failure::from_client(mysql_stmt_errno(statement_), mysql_stmt_error(statement_));
  return failure;
}

std::vector<std::uint8_t> BinaryResult::cell_sizes() const {
  std::vector<std::uint8_t> sizes;
  for (const MYSQL_FIELD& field : std::span(statement_->fields, statement_->field_count)) {
    sizes.push_back(cell_size(field.type));
  }
  return sizes;
}

// mysql_stmt_fetch would copy and convert each cell.
bool BinaryResult::next() {
  if (!has_more_) return false;
  const Client::Call call(*client_);
  const unsigned long size = mysql_net_read_packet(client_->handle());
  const auto* packet = reinterpret_cast<const std::byte*>(client_->handle()->net.read_pos);
  has_more_ = size != packet_error && packet[0] == std::byte{0};
  if (has_more_) {
    row_ = {packet + 1, size - 1};
  } else if (size == packet_error) {
    failure_ = client_->failure();
  } else if (packet[0] != std::byte{0xfe}) {
    failure_ = Failure::broken("a packet is not a row");
  }
  return has_more_;
}

}  // namespace rowtap
