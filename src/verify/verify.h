#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>

#include "pipe/pipe_config.h"
#include "rowtap/server_address.h"

// Compares a pipe's sink with its source while both go on; docs/verify.md has the reasoning.
namespace rowtap::verify {

struct Job {
  PipeConfig pipe;
  ServerAddress server;
  bool repairs = false;
  // How long the pipe may stand still, or the server stay away.
  std::chrono::milliseconds patience{0};
  // Zero: as fast as the server reads.
  std::uint32_t rows_per_second = 0;

  // Each gets one line of text. The report has what differs and what is skipped.
  std::function<void(const std::string&)> on_report;
  std::function<void(const std::string&)> on_notice;
  std::function<void(const std::string&)> on_warning;
  // What the service says of a pipe that stands still; may give an empty text.
  std::function<std::string()> ask_service;
};

struct Outcome {
  enum class Kind : std::uint8_t { kCompared, kSinkLacksIt, kNothingMirrored };

  Kind kind = Kind::kCompared;
  std::uint64_t compared = 0;
  std::uint64_t missing = 0;
  std::uint64_t stale = 0;
  std::uint64_t extra = 0;
  // Of those three, how many were equal when they were read once more after their repair.
  std::uint64_t repaired = 0;

  [[nodiscard]] std::uint64_t differences_left() const noexcept { return missing + stale + extra - repaired; }
};

// Throws Error if it can't tell.
Outcome run(const Job& job);

}  // namespace rowtap::verify
