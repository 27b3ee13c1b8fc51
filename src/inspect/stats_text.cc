#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "base/amounts.h"
#include "base/words.h"
#include "inspect/stats_report.h"
#include "source/bound.h"

namespace rowtap {
namespace {

using Line = std::vector<std::string>;

// The first line names the columns. The first `numbers` of them are set flush right.
std::string section(std::string_view title, std::size_t numbers, std::vector<Line> lines) {
  if (lines.size() < 2) return {};
  std::vector<std::size_t> widths(lines.front().size());
  for (Line& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i) {
      line[i] = printable(line[i]);
      widths[i] = std::max(widths[i], line[i].size());
    }
  }
  std::string text = fmt::format("\n{}\n", title);
  for (const Line& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i) {
      const std::string padding(widths[i] - line[i].size(), ' ');
      text += "  " + (i < numbers ? padding + line[i] : line[i] + padding);
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string second_text(std::int64_t micros) { return time_text(micros - micros % 1'000'000); }

std::string share_text(std::uint64_t part, std::uint64_t whole) {
  return fmt::format("{:.1f}%", whole == 0 ? 0 : 100 * static_cast<double>(part) / static_cast<double>(whole));
}

std::string title_of(std::string_view title, std::size_t top, std::uint64_t count) {
  return count > top ? fmt::format("{} ({} of {})", title, top, with_commas(count)) : std::string(title);
}

std::string tables_section(const LogStats& stats, std::size_t top) {
  std::vector<Line> lines{{"inserts", "updates", "deletes", "bytes", "share", "table"}};
  for (const auto& [name, counts] : std::span(stats.tables).first(std::min(top, stats.tables.size()))) {
    lines.push_back({with_commas(counts.inserts), with_commas(counts.updates), with_commas(counts.deletes),
                     bytes_text(counts.bytes), share_text(counts.bytes, stats.total.bytes),
                     name.database + '.' + name.table});
  }
  return section(title_of("Tables", top, stats.tables.size()), 5, lines);
}

std::string transactions_section(std::string_view title, const std::vector<LogStats::TransactionSize>& sizes) {
  std::vector<Line> lines{{"changes", "bytes", "in the log", "seconds", "committed", "position", "transaction"}};
  for (const LogStats::TransactionSize& size : sizes) {
    lines.push_back({with_commas(size.counts.changes()), bytes_text(size.counts.bytes), bytes_text(size.log_bytes),
                     with_commas(size.seconds), second_text(size.commit.micros), size.commit.position, size.commit.id});
  }
  return section(title, 4, lines);
}

std::string unchanged_section(const LogStats& stats) {
  std::vector<Line> lines{{"bytes", "share", "column"}};
  for (const auto& [table, column, bytes] : stats.unchanged_columns) {
    lines.push_back({bytes_text(bytes), share_text(bytes, stats.total.bytes),
                     fmt::format("{}.{}.{}", table.database, table.table, column)});
  }
  return section("Columns that updates log without changing them", 2, lines);
}

// Its start, with one blank for each run of white space.
std::string on_one_line(std::string_view sql) {
  constexpr std::size_t kMostBytes = 100;
  std::string line;
  for (const char byte : sql) {
    if (line.size() >= kMostBytes && (static_cast<unsigned char>(byte) & 0xc0) != 0x80) return line + "...";
    const bool is_blank = byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
    if (!is_blank || !line.ends_with(' ')) line += is_blank ? ' ' : byte;
  }
  return line;
}

std::string ddl_section(const LogStats& stats, std::size_t top) {
  top = std::min(top, stats.ddl.size());
  std::vector<Line> lines{{"committed", "position", "database", "statement"}};
  for (const LogStats::Ddl& ddl : std::span(stats.ddl).first(top)) {
    lines.push_back({second_text(ddl.commit.micros), ddl.commit.position, ddl.database, on_one_line(ddl.sql)});
  }
  return section(title_of("DDL", top, stats.ddl_count), 0, lines);
}

std::string timeline_section(const Timeline& timeline) {
  constexpr std::uint64_t kBarCells = 40;
  const auto buckets = timeline.buckets();
  std::uint64_t most = 1;
  for (const auto& [start, bucket] : buckets) most = std::max(most, bucket.changes);
  std::vector<Line> lines{{"from", "changes", "bytes", ""}};
  for (const auto& [start, bucket] : buckets) {
    lines.push_back({time_text(start * 1'000'000), with_commas(bucket.changes), bytes_text(bucket.bytes),
                     std::string((bucket.changes * kBarCells + most - 1) / most, '#')});
  }
  return section(fmt::format("Timeline, {} s to a line", with_commas(timeline.bucket_seconds())), 3, lines);
}

}  // namespace

std::string stats_text(const LogStats& stats, std::size_t top) {
  if (stats.transactions == 0) return "No transaction changes the chosen tables here.\n";
  std::string text =
      fmt::format("{} to {}\ntransactions: {}, inserts: {}, updates: {}, deletes: {}, bytes of rows: {}, DDL: {}\n",
                  second_text(stats.first_micros), second_text(stats.last_micros), with_commas(stats.transactions),
                  with_commas(stats.total.inserts), with_commas(stats.total.updates), with_commas(stats.total.deletes),
                  bytes_text(stats.total.bytes), with_commas(stats.ddl_count));
  if (stats.statements > 0) {
    text += fmt::format("logged as statements, whose rows can't be counted: {}\n", with_commas(stats.statements));
  }
  return text + tables_section(stats, top) + transactions_section("Largest transactions", stats.largest) +
         transactions_section("Longest transactions", stats.longest) + unchanged_section(stats) +
         ddl_section(stats, top) + timeline_section(stats.timeline);
}

}  // namespace rowtap
