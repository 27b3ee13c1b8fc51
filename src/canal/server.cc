// The sockets. One file, since Asio is slow to compile.

#include "canal/server.h"

#include <fcntl.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <array>
#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/post.hpp>
#include <asio/steady_timer.hpp>
#include <asio/thread_pool.hpp>
#include <thread>
#include <vector>

#include "admin/log.h"
#include "base/fail.h"
#include "canal/conversation.h"

namespace rowtap::canal {
namespace {

using asio::ip::tcp;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// Half of the usual limit on descriptors, so that the pipes can always open their files.
constexpr std::size_t kMostConnections = 512;
constexpr std::size_t kMostUnsentBytes = std::size_t{48} << 20;
constexpr auto kLongestStall = 60s;
// With more than kMostUnsentBytes waiting.
constexpr auto kLongestCrowdedStall = 5s;
// Beyond this, even a client that reads is given up.
constexpr std::size_t kUtmostUnsentBytes = std::size_t{512} << 20;

// NOLINTBEGIN(misc-no-recursion): a handler starts the next operation, but is never called from inside it.

// Takes one request at a time, in order. It reads on meanwhile, to notice a client that has gone.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  // `on_send` is told of each large answer.
  Connection(tcp::socket socket, Conversation conversation, std::function<void()> on_send)
      : socket_(std::move(socket)), conversation_(std::move(conversation)), on_send_(std::move(on_send)) {}

  void start() {
    asio::error_code ignored;
    socket_.set_option(tcp::no_delay(true), ignored);
    socket_.set_option(tcp::socket::keep_alive(true), ignored);
    ::fcntl(socket_.native_handle(), F_SETFD, FD_CLOEXEC);
    peer_ = socket_.remote_endpoint(ignored).address().to_string();
    send(conversation_.greeting());
    read();
  }

  // Acknowledgements that have arrived still count.
  void close() {
    asio::error_code ignored;
    socket_.close(ignored);
    if (const auto request = request_.lock()) request->is_abandoned = true;
  }

  void tend(Clock::time_point now) {
    if (const auto request = request_.lock(); request && awaits_answer_) Conversation::answer_if_late(*request, now);
    const std::chrono::milliseconds limit = unsent_bytes() > 0 ? kLongestStall : conversation_.longest_silence();
    if (awaits_answer_ || now - active_at_ <= limit) return;
    return unsent_bytes() > 0 ? give_up() : close();
  }

  void give_up() {
    complain("it does not read its batch");
    close();
  }

  [[nodiscard]] bool is_closed() const { return !socket_.is_open(); }
  [[nodiscard]] std::size_t unsent_bytes() const { return is_closed() ? 0 : frame_.size(); }
  [[nodiscard]] Clock::time_point active_at() const noexcept { return active_at_; }
  [[nodiscard]] const Conversation& conversation() const noexcept { return conversation_; }

 private:
  void read() {
    if (is_reading_ || is_closed() || packets_.waiting_bytes() > 2 * conversation_.most_frame_bytes()) return;
    is_reading_ = true;
    // Clients send a frame in two writes, and an ack gets no answer. Each would wait 40 ms for a delayed TCP ACK.
    const int on = 1;
    ::setsockopt(socket_.native_handle(), IPPROTO_TCP, TCP_QUICKACK, &on, sizeof on);
    socket_.async_read_some(asio::buffer(input_),
                            [self = shared_from_this()](asio::error_code error, std::size_t size) {
                              self->is_reading_ = false;
                              self->packets_.append({self->input_.data(), size});
                              if (self->conversation_.is_logged_in() && self->frame_.size() == 0)
                                self->active_at_ = Clock::now();
                              if (error) self->close();
                              self->go_on();
                            });
  }

  void go_on() {
    if (is_refused_) return;
    try {
      if (!awaits_answer_ && frame_.size() == 0) take_packet();
      read();
    } catch (const std::exception& error) {
      is_refused_ = true;
      awaits_answer_ = false;
      complain(error.what());
      send(error_frame(kRefused, error.what()));
    }
  }

  void take_packet() {
    std::optional<Packet> packet = packets_.next(conversation_.most_frame_bytes());
    if (!packet) return;
    const auto request = std::make_shared<Request>();
    request_ = request;
    awaits_answer_ = true;
    request->packet = std::move(*packet);
    request->received_at = Clock::now();
    request->is_abandoned = is_closed();
    request->answer = [self = shared_from_this(), executor = socket_.get_executor()](Frame frame) {
      asio::post(executor, [self, answer = std::move(frame)]() mutable {
        self->awaits_answer_ = false;
        self->send(std::move(answer));
      });
    };
    conversation_.take(request);
  }

  void send(Frame frame) {
    constexpr std::size_t kLargeBytes = 1 << 16;
    frame_ = std::move(frame);
    sent_bytes_ = 0;
    write();
    if (frame_.size() > kLargeBytes) on_send_();
  }

  void write() {
    active_at_ = Clock::now();
    if (sent_bytes_ == frame_.size() || is_closed()) {
      frame_ = {};
      return is_refused_ ? close() : go_on();
    }
    const std::size_t of_head = std::min(sent_bytes_, frame_.head.size());
    const std::array rest{asio::buffer(std::string_view(frame_.head)) + of_head,
                          asio::buffer(frame_.body.text()) + (sent_bytes_ - of_head)};
    socket_.async_write_some(rest, [self = shared_from_this()](asio::error_code error, std::size_t size) {
      self->sent_bytes_ += size;
      if (error) self->close();
      self->write();
    });
  }

  // Once a second at most, as anybody can cause it.
  void complain(std::string_view problem) const {
    thread_local Clock::time_point complained_at;
    if (Clock::now() - complained_at < 1s) return;
    complained_at = Clock::now();
    log(LogLevel::kWarning, {}, {}, fmt::format("closed the Canal connection from {}: {}", peer_, problem));
  }

  tcp::socket socket_;
  Conversation conversation_;
  std::function<void()> on_send_;
  std::string peer_;
  Clock::time_point active_at_;

  std::array<char, 4096> input_{};
  PacketReader packets_;
  bool is_reading_ = false;
  bool is_refused_ = false;
  bool awaits_answer_ = false;
  // It holds the connection.
  std::weak_ptr<Request> request_;
  Frame frame_;
  std::size_t sent_bytes_ = 0;
};

}  // namespace

class Server::Impl {
 public:
  Impl(ServerConfig config, Directory& directory) : config_(std::move(config)), directory_(&directory) {
    try {
      const auto found = tcp::resolver(io_).resolve(config_.host, std::to_string(config_.port), tcp::resolver::flags());
      acceptor_ = tcp::acceptor(io_, found.begin()->endpoint());
      endpoint_ = acceptor_.local_endpoint();
    } catch (const std::system_error& error) {
      fail(ErrorKind::kIo, "can't listen on port {} of {}: {}; set canal.listen to another address", config_.port,
           config_.host, error.code().message());
    }
  }

  void start() {
    if (std::exchange(has_started_, true)) return;
    log(LogLevel::kInfo, {}, {}, fmt::format("serving Canal clients on port {} of {}", endpoint_.port(), config_.host));
    accept();
    sweep();
    thread_ = std::thread([this] { io_.run(); });
  }

  void stop() {
    if (!thread_.joinable()) return;
    asio::post(io_, [this] {
      acceptor_.close();
      for (const auto& connection : connections_) connection->close();
      io_.stop();
    });
    thread_.join();
    subscriptions_.stop();
    subscriptions_.join();
  }

  [[nodiscard]] const ServerConfig& config() const noexcept { return config_; }
  [[nodiscard]] const tcp::endpoint& endpoint() const noexcept { return endpoint_; }

 private:
  void accept() {
    is_accepting_ = true;
    acceptor_.async_accept([this](asio::error_code error, tcp::socket socket) {
      // Without a free descriptor it would fail again at once, so the next sweep takes it up.
      is_accepting_ = false;
      if (error) return;
      accept();
      if (make_room()) admit(std::move(socket));
    });
  }

  void admit(tcp::socket socket) {
    try {
      Conversation conversation(config_, *directory_,
                                [this](auto work) { asio::post(subscriptions_, std::move(work)); });
      connections_.push_back(
          std::make_shared<Connection>(std::move(socket), std::move(conversation), [this] { limit_unsent(); }));
      connections_.back()->start();
    } catch (const Error& error) {
      log(LogLevel::kWarning, {}, {}, fmt::format("turned a Canal client away: {}", error.what()));
    }
  }

  // Connections that are not in use give way to a new one: the oldest, and those without a login first.
  bool make_room() {
    std::erase_if(connections_, [](const auto& connection) { return connection->is_closed(); });
    if (connections_.size() < kMostConnections) return true;
    Connection& least = **std::ranges::min_element(connections_, {}, [](const auto& connection) {
      const Conversation& conversation = connection->conversation();
      // A client gets a moment to log in and subscribe.
      const bool is_new = Clock::now() - connection->active_at() < 1s;
      return std::tuple(conversation.is_in_use(), is_new, conversation.is_logged_in(), connection->active_at());
    });
    if (least.conversation().is_in_use()) return false;
    least.close();
    return true;
  }

  // Clients that have stopped reading are given up, the one that stopped first before the others.
  void limit_unsent() {
    std::vector<Connection*> sending;
    for (const auto& connection : connections_) {
      if (connection->unsent_bytes() > 0) sending.push_back(connection.get());
    }
    std::ranges::sort(sending, std::greater(), &Connection::active_at);
    std::size_t bytes = 0;
    for (Connection* connection : sending) {
      const bool has_stalled = Clock::now() - connection->active_at() > kLongestCrowdedStall;
      if (bytes > (has_stalled ? kMostUnsentBytes : kUtmostUnsentBytes)) connection->give_up();
      // One row may be of any size, and is not to push the others out.
      bytes += std::min(connection->unsent_bytes(), kMostUnsentBytes / 4);
    }
  }

  void sweep() {
    for (const auto& connection : connections_) connection->tend(Clock::now());
    limit_unsent();
    std::erase_if(connections_, [](const auto& connection) { return connection->is_closed(); });
    if (!is_accepting_) accept();
    timer_.expires_after(1s);
    timer_.async_wait([this](asio::error_code error) {
      if (!error) sweep();
    });
  }

  ServerConfig config_;
  Directory* directory_;
  asio::io_context io_;
  tcp::acceptor acceptor_{io_};
  tcp::endpoint endpoint_;
  asio::steady_timer timer_{io_};
  asio::thread_pool subscriptions_{1};
  std::vector<std::shared_ptr<Connection>> connections_;
  bool has_started_ = false;
  bool is_accepting_ = false;
  std::thread thread_;
};

// NOLINTEND(misc-no-recursion)

Server::Server(ServerConfig config, Directory& directory)
    : impl_(std::make_unique<Impl>(std::move(config), directory)) {}

Server::~Server() { stop(); }

void Server::start() { impl_->start(); }

void Server::stop() { impl_->stop(); }

const ServerConfig& Server::config() const noexcept { return impl_->config(); }

std::string Server::public_address(const std::string& own_host) const {
  const ServerConfig& given = config();
  const tcp::endpoint& own = impl_->endpoint();
  const std::string& host = own.address().is_unspecified() ? own_host : given.host;
  return fmt::format("{}:{}", given.advertised_host.empty() ? host : given.advertised_host,
                     given.advertised_port == 0 ? own.port() : given.advertised_port);
}

}  // namespace rowtap::canal
