#include "admin/routes.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "admin/status_table.h"

namespace rowtap {
namespace {

using testing::HasSubstr;

struct FixedService final : ServiceControl {
  ServiceStatus status() override { return fixed; }
  std::string command(const PipeCommand& command) override { return command.pipe + " to " + command.to; }

  ServiceStatus fixed;
};

TEST(Routes, HealthDependsOnKindStateAndTime) {
  using enum RunState;
  struct Case {
    RunState source;
    RunState pipe;
    double seconds;
    std::string_view body;
  };
  constexpr Case kCases[] = {
      {kRunning, kRunning, 99, "ok\n"},
      {kRunning, kPaused, 99, "ok\n"},
      {kRunning, kRemoved, 99, "ok\n"},
      {kRetrying, kRetrying, 29.9, "ok\n"},
      {kRetrying, kRetrying, 30, "source db is retrying\npipe audit is retrying: why\\x0a\n"},
      {kPaused, kRunning, 0, "source db is paused\n"},
      {kStarting, kStopped, 0, "source db is starting\npipe audit is stopped: why\\x0a\n"},
  };
  for (const Case& c : kCases) {
    FixedService service;
    service.fixed.sources = {{.name = "db", .health = {c.source, c.seconds}}};
    service.fixed.pipes = {{.name = "audit", .health = {c.pipe, c.seconds, "why\n"}}};
    const HttpReply reply = answer(service, {"GET", "/healthz"});
    EXPECT_EQ(reply.body, c.body);
    EXPECT_EQ(reply.status, c.body == "ok\n" ? 200 : 503);
  }
}

TEST(Routes, ARewindKeepsItsPosition) {
  FixedService service;
  const PipeCommand command{PipeCommand::Verb::kRewind, "a.b", "2026-03-01 09:30:00+01:00"};
  EXPECT_EQ(result_from(answer(service, command_request(command))), "a.b to 2026-03-01 09:30:00+01:00");
}

TEST(Routes, TheTableShowsUnitsAndRemarks) {
  FixedService service;
  service.fixed.is_running = true;
  service.fixed.sources = {{.name = "shop",
                            .server = "db1:3306",
                            .health = {RunState::kRunning},
                            .position = {"binlog.000007", 1180},
                            .lag_seconds = 0,
                            .relay_bytes = 3 << 29}};
  service.fixed.pipes = {{.name = "audit",
                          .source = "shop",
                          .sink = "stdout",
                          .health = {RunState::kStopped, 5, "\x1b[2J\xff", 1},
                          .lag_seconds = 90,
                          .changes = {{.count = 2}, {.count = 3}},
                          .dead_letters = 4}};
  EXPECT_EQ(status_table(status_from(answer(service, status_request()))),
            "SOURCE  STATE    LAG   RELAY   ERRORS  POSITION            SERVER\n"
            "shop    running  0.0s  1.5GiB  0       binlog.000007:1180  db1:3306\n"
            "\n"
            "PIPE   STATE    LAG   BACKLOG  CHANGES  ERRORS  POSITION  SOURCE  SINK\n"
            "audit  stopped  1.5m  -        5        1       -         shop    stdout\n"
            "\n"
            "pipe audit: \\x1b[2J\uFFFD\n"
            "pipe audit: dead letters: 4\n");
}

TEST(Routes, MetricsAreUtf8WhateverTheNames) {
  FixedService service;
  service.fixed.pipes = {{.name = "audit", .changes = {{"a\xff", "b\n\"", Operation::kRead, 12345678901}}}};
  EXPECT_THAT(
      answer(service, {"GET", "/metrics"}).body,
      HasSubstr(R"(rowtap_pipe_changes_total{pipe="audit",database="a?",table="b\n\"",operation="read"} 12345678901)"));
}

}  // namespace
}  // namespace rowtap
