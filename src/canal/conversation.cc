#include "canal/conversation.h"

#include "base/fail.h"
#include "base/parse_number.h"
#include "canal/name_filter.h"

namespace rowtap::canal {
namespace {

std::int16_t client_id_of(const Packet& packet) {
  const auto id = parse_number<std::int16_t>(packet.client_id);
  if (!id) fail(ErrorKind::kUsage, "a client id is a number from -32768 to 32767");
  return *id;
}

void subscribe(Directory& directory, const std::shared_ptr<Request>& request) {
  const Packet& packet = request->packet;
  try {
    const NameFilter checked(packet.filter);
    const std::int16_t id = client_id_of(packet);
    const std::shared_ptr<Mailbox> known = directory.find(packet.destination, id);
    (known ? known : directory.enroll(packet.destination, id))->post(request);
  } catch (const std::exception& error) {
    if (!request->is_taken.exchange(true)) request->answer(error_frame(kRefused, error.what()));
  }
}

}  // namespace

Conversation::Conversation(const ServerConfig& config, Directory& directory, Defer defer)
    : config_(&config), directory_(&directory), defer_(std::move(defer)) {}

void Conversation::take(const std::shared_ptr<Request>& request) {
  Packet& packet = request->packet;
  if (packet.type == PacketType::kLogin) {
    log_in(packet);
    if (packet.destination.empty() || packet.client_id.empty()) return request->answer(success_frame());
    packet.type = PacketType::kSubscribe;
  }
  if (!is_logged_in_) fail(ErrorKind::kAccess, "the client must log in first");
  try {
    route(request);
  } catch (const Error& error) {
    request->answer(error_frame(kRefused, error.what()));
  }
}

void Conversation::answer_if_late(Request& request, std::chrono::steady_clock::time_point now) {
  using namespace std::chrono_literals;
  const Packet& packet = request.packet;
  const auto waited = now - request.received_at;
  const bool is_get = packet.type == PacketType::kGet;
  const bool is_late = is_get                       ? packet.wait && waited > *packet.wait + 1s
                       : is_unanswered(packet.type) ? waited > 2s
                                                    : waited > 15s;
  if (!is_late || request.is_taken.exchange(true)) return;
  if (is_get) return request.answer(batch_frame(kNoBatch));
  if (is_unanswered(packet.type)) return request.answer({});
  request.answer(error_frame(kRefused, "the destination is waiting for its source; rowtap status says why"));
}

void Conversation::log_in(const Packet& packet) {
  if (!config_->admits(packet.user, packet.password, seed_)) {
    fail(ErrorKind::kAccess, "auth failed: the user or the password is not that of [canal]");
  }
  is_logged_in_ = true;
  longest_silence_ = packet.read_timeout.count() > 0 ? packet.read_timeout : std::chrono::hours(1);
}

void Conversation::route(const std::shared_ptr<Request>& request) {
  using enum PacketType;
  const Packet& packet = request->packet;
  if (packet.type == kOther) fail(ErrorKind::kUsage, "this type of packet is not supported");
  if (packet.destination.empty() || packet.client_id.empty()) {
    return request->answer(error_frame(kNameMissing, "the destination or the client id is empty"));
  }
  is_in_use_ = true;
  if (packet.type == kSubscribe) return defer_([directory = directory_, request] { subscribe(*directory, request); });
  if (packet.type == kAck && packet.batch_id == 0) {
    return request->answer(error_frame(kBatchIdMissing, "an ack needs a batch id"));
  }
  if (packet.type == kAck && packet.batch_id == kNoBatch) return request->answer({});
  if (const auto subscriber = directory_->find(packet.destination, client_id_of(packet)))
    return subscriber->post(request);
  // Clients roll back before they subscribe.
  if (packet.type == kRollback) return request->answer({});
  if (packet.type == kUnsubscribe) return request->answer(success_frame());
  fail(ErrorKind::kUsage, "the client should subscribe first");
}

}  // namespace rowtap::canal
