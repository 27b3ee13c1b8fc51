#include <utility>

#include "base/time_text.h"
#include "rowtap/stream.h"
#include "stream/change_flow.h"

namespace rowtap {

class ChangeStream::Impl : public ChangeFlow {
 public:
  using ChangeFlow::ChangeFlow;
};

std::chrono::milliseconds duration_from_text(const std::string& text) { return parse_duration(text); }

ChangeStream ChangeStream::from_server(ServerAddress server, StreamOptions options) {
  auto impl = std::make_unique<Impl>(std::move(options));
  impl->use_server(std::move(server));
  return ChangeStream(std::move(impl));
}

ChangeStream ChangeStream::from_files(const std::vector<std::string>& paths, StreamOptions options,
                                      std::optional<ServerAddress> server) {
  auto impl = std::make_unique<Impl>(std::move(options));
  impl->use_files(paths, std::move(server));
  return ChangeStream(std::move(impl));
}

ChangeStream::ChangeStream(std::unique_ptr<Impl> impl) noexcept : impl_(std::move(impl)) {}
ChangeStream::ChangeStream(ChangeStream&& other) noexcept = default;
ChangeStream& ChangeStream::operator=(ChangeStream&& other) noexcept = default;
ChangeStream::~ChangeStream() = default;

std::span<const Change> ChangeStream::read(std::chrono::milliseconds wait) { return impl_->read(wait); }

bool ChangeStream::ended() const noexcept { return impl_->ended(); }

void ChangeStream::stop() noexcept { impl_->stop(); }

std::string ChangeStream::position() const { return impl_->position(); }

bool ChangeStream::is_copying() const noexcept { return impl_->is_copying(); }

}  // namespace rowtap
