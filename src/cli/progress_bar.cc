#include "cli/progress_bar.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <utility>

#include "base/amounts.h"
#include "cli/report.h"
#include "cli/terminal.h"

namespace rowtap::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr auto kRedrawInterval = std::chrono::milliseconds(100);
constexpr std::size_t kBarCells = 20;

std::atomic<bool> bar_is_shown = false;

std::string clock_text(std::uint64_t seconds) {
  if (seconds < 3600) return fmt::format("{}:{:02}", seconds / 60, seconds % 60);
  return fmt::format("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

std::size_t terminal_width() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string bar_text(std::uint64_t percent) {
  std::string bar(percent * kBarCells / 100, '#');
  bar.resize(kBarCells, '-');
  return fmt::format("[{}] {:2}%", bar, percent);
}

// `line` is ASCII.
void show(std::string line) {
  line.resize(std::min(line.size(), terminal_width() - 1));
  std::fputs(("\r" + line + "\x1b[K").c_str(), stderr);
  bar_is_shown = true;
}

class ProgressBar final : public SnapshotListener {
 public:
  void on_table_start(const Table& table, const TableStart& start) override {
    if (total_rows_ == 0) started_ = Clock::now();
    name_ = table.database + '.' + table.name;
    start_ = start;
    table_rows_ = 0;
    if (draws_) draw();
  }

  void on_row(const Change& /*row*/) override {
    ++table_rows_;
    ++total_rows_;
    if (draws_ && Clock::now() - drawn_at_ >= kRedrawInterval) draw();
  }

  void on_table_complete(const Table& /*table*/, std::uint64_t rows) override {
    erase_progress_bar();
    report(fmt::format("copied {}: {} row{}", name_, with_commas(rows), rows == 1 ? "" : "s"));
  }

 private:
  void draw() {
    drawn_at_ = Clock::now();
    const std::uint64_t left =
        start_.estimated_rows - std::min(table_rows_, start_.estimated_rows) + start_.estimated_later_rows;
    // The total is an estimate, so the bar is never full.
    const std::uint64_t percent = total_rows_ * 100 / (total_rows_ + left + 1);
    std::string line = fmt::format("{}  {} rows", bar_text(percent), with_commas(total_rows_));
    if (const std::chrono::duration<double> spent = drawn_at_ - started_; spent >= kRedrawInterval && total_rows_ > 0) {
      const double rate = static_cast<double>(total_rows_) / spent.count();
      line += fmt::format("  {}/s", with_commas(static_cast<std::uint64_t>(rate)));
      if (left > 0) line += "  " + clock_text(static_cast<std::uint64_t>(static_cast<double>(left) / rate)) + " left";
    }
    // One cell for each byte, so that the line can't wrap.
    line += "  ";
    for (const char byte : name_) line += byte >= ' ' && byte <= '~' ? byte : '?';
    show(std::move(line));
  }

  const bool draws_ = shows_progress() && ::isatty(STDOUT_FILENO) == 0;
  Clock::time_point started_;
  Clock::time_point drawn_at_;
  std::string name_;
  TableStart start_;
  std::uint64_t table_rows_ = 0;
  std::uint64_t total_rows_ = 0;
};

}  // namespace

std::shared_ptr<SnapshotListener> make_progress_bar() { return std::make_shared<ProgressBar>(); }

std::function<void(std::uint64_t, std::uint64_t)> make_reading_bar() {
  if (!shows_progress()) return {};
  return [started = Clock::now(), drawn_at = Clock::time_point()](std::uint64_t done, std::uint64_t total) mutable {
    if (Clock::now() - drawn_at < kRedrawInterval) return;
    drawn_at = Clock::now();
    if (total <= done) return show(bytes_text(done) + " read");
    const double seconds_left = std::chrono::duration<double>(drawn_at - started).count() *
                                static_cast<double>(total - done) / static_cast<double>(done);
    show(fmt::format("{}  {} of {}  {} left", bar_text(done * 100 / total), bytes_text(done), bytes_text(total),
                     clock_text(static_cast<std::uint64_t>(seconds_left))));
  };
}

void erase_progress_bar() {
  if (bar_is_shown.exchange(false)) std::fputs("\r\x1b[K", stderr);
}

Reporter above_progress_bar(Reporter reporter) {
  return [reporter = std::move(reporter)](const std::string& message) {
    erase_progress_bar();
    reporter(message);
  };
}

}  // namespace rowtap::cli
