// A client's bytes give the same packets, or the same refusal, however they are cut into pieces.

#include <cstdlib>
#include <string>
#include <string_view>

#include "base/utf8.h"
#include "canal/packets.h"
#include "rowtap/error.h"

namespace {

constexpr std::size_t kMostFrameBytes = 1 << 14;

std::string packets_of(std::string_view bytes, std::size_t piece_size) {
  rowtap::canal::PacketReader reader;
  std::string seen;
  try {
    for (std::size_t at = 0; at < bytes.size(); at += piece_size) {
      reader.append(bytes.substr(at, piece_size));
      while (const auto packet = reader.next(kMostFrameBytes)) {
        const std::string names = packet->destination + packet->client_id + packet->filter + packet->user;
        if (!rowtap::is_utf8(names) || (packet->wait && packet->wait->count() < 0)) std::abort();
        seen += static_cast<char>(packet->type) + names + packet->password + std::to_string(packet->batch_id);
      }
    }
  } catch (const rowtap::Error& error) {
    seen += rowtap::canal::error_frame(rowtap::canal::kRefused, error.what()).head;
  }
  return seen;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  if (packets_of(bytes, size + 1) != packets_of(bytes, 1 + size % 7)) std::abort();
  return 0;
}
