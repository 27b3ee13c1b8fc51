#include "sink/redis/connection.h"

#include <hiredis/hiredis.h>

#include <array>
#include <new>

#include "base/fail.h"
#include "base/words.h"

namespace rowtap::redis {
namespace {

// hiredis bounds the depth.
Reply convert(const redisReply& from) {
  Reply reply;
  if (from.type == REDIS_REPLY_INTEGER) {
    reply.kind = Reply::Kind::kInteger;
    reply.integer = from.integer;
  } else if (from.type == REDIS_REPLY_ARRAY) {
    reply.kind = Reply::Kind::kArray;
    reply.items.reserve(from.elements);
    for (const redisReply* item : std::span(from.element, from.elements)) reply.items.push_back(convert(*item));
  } else if (from.type != REDIS_REPLY_NIL) {
    reply.kind = from.type == REDIS_REPLY_ERROR ? Reply::Kind::kError : Reply::Kind::kText;
    reply.text.assign(from.str, from.len);
  }
  return reply;
}

}  // namespace

void Connection::FreeReader::operator()(redisReader* reader) const noexcept { redisReaderFree(reader); }

Connection::Connection(const Endpoint& endpoint, const Address& address, const StopSignal& stop)
    : endpoint_(endpoint), transport_(endpoint, address, stop), reader_(redisReaderCreate()) {
  if (!reader_) throw std::bad_alloc();
  if (const Login& login = address.login; login.password) {
    login.user.empty() ? call({"AUTH", *login.password}) : call({"AUTH", login.user, *login.password});
  }
  // Unlike INFO and ROLE, HELLO is open to every user.
  const Reply hello = call({"HELLO", "2"});
  if (hello.field("role").text == "replica") role_ = Role::kReplica;
  if (hello.field("mode").text == "sentinel") role_ = Role::kSentinel;
  if (hello.field("mode").text == "cluster") role_ = Role::kClusterNode;
  if (address.database != 0 && role_ != Role::kSentinel) call({"SELECT", std::to_string(address.database)});
}

void Connection::flush() {
  transport_.write(outgoing_.text());
  recycle(outgoing_);
}

void Connection::send(std::string_view commands) {
  constexpr std::size_t kWorthACall = std::size_t{16} << 10;
  if (commands.size() < kWorthACall) return outgoing_.append(commands);
  flush();
  transport_.write(commands);
}

Reply Connection::read() {
  if (!outgoing_.empty()) flush();
  for (;;) {
    void* parsed = nullptr;
    if (redisReaderGetReply(reader_.get(), &parsed) != REDIS_OK) {
      fail(ErrorKind::kConnection, "{}: the answer is not in Redis's protocol; check the port", name());
    }
    if (parsed != nullptr) {
      const std::unique_ptr<void, decltype(&freeReplyObject)> owner(parsed, freeReplyObject);
      return convert(*static_cast<const redisReply*>(parsed));
    }
    std::array<char, std::size_t{16} << 10> piece;
    redisReaderFeed(reader_.get(), piece.data(), transport_.read(piece));
  }
}

Reply Connection::read_success() {
  Reply reply = read();
  if (reply.is_error()) reject(reply);
  return reply;
}

Reply Connection::call(Command command) {
  append_command(outgoing_, command);
  return read_success();
}

void Connection::reject(const Reply& error) const {
  // An unknown command comes back with its arguments, which may be a password or a row.
  const std::string text = printable(error.text.substr(0, std::min<std::size_t>(error.text.find(", with args"), 300)));
  const auto has = [&](std::string_view part) { return text.find(part) != std::string::npos; };
  if (error.is_error("NOAUTH")) {
    fail(ErrorKind::kAccess, "{}: it asks for a password; give one in the sink's URL", name());
  }
  if (error.is_error("WRONGPASS") || error.is_error("ERR AUTH")) {
    fail(ErrorKind::kAccess, "{}: the login was refused: {}; check the user and password", name(), text);
  }
  if (has("NOPERM") || has("The user executing the script") || has("ACL failure")) {
    fail(ErrorKind::kAccess, "{}: {}; allow it with ACL SETUSER", name(), text);
  }
  std::string_view advice;
  if (error.is_error("OOM")) advice = "; free memory there, or raise maxmemory";
  if (error.is_error("READONLY")) advice = "; name the master in the sink's URL, or its Sentinels";
  if (has("unknown command")) advice = "; rowtap needs Redis 6 or later, with scripts and transactions";
  fail(ErrorKind::kConnection, "{}: {}{}", name(), text, advice);
}

}  // namespace rowtap::redis
