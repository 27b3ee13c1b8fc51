#include "canal/packets.h"

#include <array>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "base/fail.h"
#include "base/utf8.h"

namespace rowtap::canal {
namespace {

using protozero::pbf_reader;
using protozero::pbf_writer;
using namespace std::chrono_literals;

constexpr std::size_t kLengthBytes = 4;
constexpr std::uint32_t kVersionField = 2;
constexpr std::uint32_t kTypeField = 3;
constexpr std::uint32_t kCompressionField = 4;
constexpr std::uint32_t kBodyField = 5;

// A field of the wrong wire type is an unknown one to protobuf, so both make the key.
constexpr std::uint32_t text(std::uint32_t field) {
  return protozero::tag_and_type(field, protozero::pbf_wire_type::length_delimited);
}
constexpr std::uint32_t number(std::uint32_t field) {
  return protozero::tag_and_type(field, protozero::pbf_wire_type::varint);
}

std::optional<std::chrono::nanoseconds> wait_of(std::int64_t timeout, std::int32_t unit) {
  constexpr std::array<std::chrono::nanoseconds, 7> kUnits{1ns, 1us, 1ms, 1s, 1min, 1h, 24h};
  constexpr std::chrono::nanoseconds kLongest = 365 * 24h;
  if (timeout == -1) return 0ns;
  const auto length = unit >= 0 && unit < std::ssize(kUnits) ? kUnits.at(static_cast<std::size_t>(unit)) : 1ms;
  if (timeout <= 0 || timeout > kLongest / length) return std::nullopt;
  return timeout * length;
}

void read_login(pbf_reader body, Packet& packet) {
  while (body.next()) {
    const std::uint32_t key = body.tag_and_type();
    if (key == text(1)) {
      packet.user = body.get_string();
    } else if (key == text(2)) {
      packet.password = body.get_string();
    } else if (key == number(3)) {
      packet.read_timeout = std::chrono::milliseconds(body.get_int32());
    } else if (key == text(5)) {
      packet.destination = body.get_string();
    } else if (key == text(6)) {
      packet.client_id = body.get_string();
    } else if (key == text(7)) {
      packet.filter = body.get_string();
    } else {
      body.skip();
    }
  }
}

void read_request(pbf_reader body, Packet& packet) {
  std::int64_t timeout = 0;
  std::int32_t unit = 0;
  while (body.next()) {
    const std::uint32_t key = body.tag_and_type();
    if (key == text(1)) {
      packet.destination = body.get_string();
    } else if (key == text(2)) {
      packet.client_id = body.get_string();
    } else if (key == number(3) && packet.type == PacketType::kGet) {
      packet.fetch_size = body.get_int32();
    } else if (key == number(3)) {
      packet.batch_id = body.get_int64();
    } else if (key == number(4)) {
      timeout = body.get_int64();
    } else if (key == number(5)) {
      unit = body.get_int32();
    } else if (key == text(7)) {
      packet.filter = body.get_string();
    } else {
      body.skip();
    }
  }
  packet.wait = wait_of(timeout, unit);
}

PacketType type_of(std::int32_t type) {
  using enum PacketType;
  for (const PacketType known : {kLogin, kSubscribe, kUnsubscribe, kGet, kAck, kRollback}) {
    if (type == static_cast<std::int32_t>(known)) return known;
  }
  return kOther;
}

Packet read_packet(pbf_reader outer) {
  Packet packet;
  pbf_reader body;
  while (outer.next()) {
    const std::uint32_t key = outer.tag_and_type();
    if (key == number(kTypeField)) {
      packet.type = type_of(outer.get_int32());
    } else if (key == number(kCompressionField)) {
      if (outer.get_int32() > 1) fail(ErrorKind::kCorrupt, "a packet is compressed, which is not supported");
    } else if (key == text(kBodyField)) {
      body = outer.get_message();
    } else {
      outer.skip();
    }
  }
  if (packet.type == PacketType::kLogin) {
    read_login(body, packet);
  } else if (packet.type != PacketType::kOther) {
    read_request(body, packet);
  }
  for (const std::string* field : {&packet.user, &packet.destination, &packet.client_id, &packet.filter}) {
    if (!is_utf8(*field)) fail(ErrorKind::kCorrupt, "a packet holds text that is not UTF-8");
  }
  return packet;
}

Frame make_frame(PacketType type, std::string_view fields, Buffer more_fields = {}) {
  std::string head(kLengthBytes, '\0');
  pbf_writer packet(head);
  packet.add_int32(kVersionField, 1);
  packet.add_enum(kTypeField, static_cast<std::int32_t>(type));
  Buffer body_head;
  append_field_head(body_head, kBodyField, fields.size() + more_fields.size());
  head.append(body_head.text()).append(fields);
  const std::size_t length = head.size() - kLengthBytes + more_fields.size();
  for (std::size_t i = 0; i < kLengthBytes; ++i) head[i] = static_cast<char>(length >> (8 * (kLengthBytes - 1 - i)));
  return {std::move(head), std::move(more_fields)};
}

}  // namespace

void PacketReader::append(std::string_view bytes) {
  bytes_.erase(0, std::exchange(used_, 0));
  if (bytes_.empty()) bytes_.shrink_to_fit();
  bytes_.append(bytes);
}

std::optional<Packet> PacketReader::next(std::size_t most_bytes) {
  if (waiting_bytes() < kLengthBytes) return std::nullopt;
  std::size_t length = 0;
  for (const char byte : std::string_view(bytes_).substr(used_, kLengthBytes)) {
    length = length << 8 | static_cast<unsigned char>(byte);
  }
  if (length > most_bytes) {
    fail(ErrorKind::kCorrupt, "a frame of {} bytes is over the limit of {}; is this a Canal client?", length,
         most_bytes);
  }
  if (waiting_bytes() - kLengthBytes < length) return std::nullopt;
  const char* const start = bytes_.data() + used_ + kLengthBytes;
  used_ += kLengthBytes + length;
  try {
    return read_packet(pbf_reader(start, length));
  } catch (const protozero::exception&) {
    fail(ErrorKind::kCorrupt, "a frame is not a valid packet; is this a Canal client?");
  }
}

Frame handshake_frame(std::string_view seed) {
  std::string fields;
  pbf_writer(fields).add_bytes(2, seed.data(), seed.size());
  return make_frame(PacketType::kHandshake, fields);
}

Frame success_frame() { return make_frame(PacketType::kResult, {}); }

Frame error_frame(int code, std::string_view message) {
  std::string repaired(message);
  repaired.resize(static_cast<std::size_t>(write_repaired_utf8(repaired.data(), message) - repaired.data()));
  std::string fields;
  pbf_writer result(fields);
  result.add_int32(1, code);
  result.add_string(2, repaired);
  return make_frame(PacketType::kResult, fields);
}

Frame batch_frame(std::int64_t batch_id, Buffer entries) {
  std::string fields;
  pbf_writer(fields).add_int64(1, batch_id);
  return make_frame(PacketType::kMessages, fields, std::move(entries));
}

void append_field_head(Buffer& out, std::uint32_t field, std::size_t size) {
  char* next = out.reserve(std::size_t{2} * protozero::max_varint_length);
  next += protozero::add_varint_to_buffer(next, text(field));
  out.commit(next + protozero::add_varint_to_buffer(next, size));
}

}  // namespace rowtap::canal
