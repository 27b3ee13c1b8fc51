#include <algorithm>
#include <filesystem>
#include <limits>
#include <utility>

#include "base/fail.h"
#include "binlog/file_source.h"
#include "binlog/log_files.h"
#include "source/log_probe.h"
#include "source/origin.h"
#include "source/proven_catalog.h"
#include "source/server_follower.h"

namespace rowtap {
namespace {

using namespace std::chrono_literals;

// Files are in the order given, whatever their names, so their transactions are placed by count.
Position order_of(const LogCursor& cursor) { return {.offset = cursor.transaction_count()}; }

Position after_all_files() { return {.offset = std::numeric_limits<std::uint64_t>::max()}; }

bool can_be_read_twice(const std::string& path) {
  std::error_code ignored;
  return path != "-" && std::filesystem::is_regular_file(path, ignored);
}

// Where a server's log goes on behind what `cursor` has settled; nothing if that can't be proven.
std::optional<DumpStart> continuation(Session& session, const ServerLink& server, const LogCursor& cursor) {
  if (cursor.history().is_located_by_gtids() && !cursor.gtids().empty() && session.settings().gtids) {
    return session.history().contains(cursor.gtids()) ? std::optional<DumpStart>(cursor.gtids()) : std::nullopt;
  }
  if (cursor.format().server_id != server.identity.server_id) return std::nullopt;
  const bool is_open = cursor.in_transaction() || cursor.ends_transaction();
  const Position& position = is_open ? cursor.transaction().start : cursor.position();
  // Behind a rotation the next file has not been seen, and can't be compared.
  if (position.offset == kFirstEventOffset) return position;
  LogProbe probe(dump_from(server.connect(), {position.file}));
  return probe.read_format().timestamp == cursor.format().timestamp ? std::optional<DumpStart>(position) : std::nullopt;
}

class FileOrigin final : public Origin, SchemaFallback, EarlierLog {
 public:
  FileOrigin(std::vector<std::string> paths, std::optional<ServerAddress> address, StreamContext& context)
      : paths_(std::move(paths)),
        address_(std::move(address)),
        context_(context),
        window_(start_in_files(context.options.from), parse_until(context.options.until)),
        source_(paths_, context.warnings) {
    require_reachable_end();
  }

  void open() override {
    if (!address_) return;
    use_any_server(*address_, address_->endpoints.size(), context_.stop, [this](Session session) {
      server_ = link_to(session, *address_, context_.stop);
      lower_case_table_names_ = session.settings().lower_case_table_names;
    });
  }

  EventSource& events() override { return source_; }
  Window& window() override { return window_; }
  EarlierLog& earlier_log() override { return *this; }
  SchemaFallback* fallback() override { return address_ ? this : nullptr; }
  [[nodiscard]] std::optional<bool> lower_case_table_names() const override { return lower_case_table_names_; }

 private:
  static Bound start_in_files(const std::string& text) {
    Bound from = parse_from(text);
    if (std::holds_alternative<AtHead>(from))
      fail(ErrorKind::kUsage, "--from now has no meaning in files; use rowtap tail");
    return from;
  }

  // A mistyped name would compare by its number alone. Relay logs have their source's names inside.
  void require_reachable_end() const {
    const auto* until = std::get_if<Position>(&window_.until());
    const auto stem = [](const std::string& name) { return LogName::parse(name).value_or(LogName{name}).stem; };
    const auto may_hold_it = [&](const std::string& path) {
      const std::string name = log_name_of(path);
      return stem(name) == stem(until->file) || name.find("relay") != std::string::npos;
    };
    if (until != nullptr && std::ranges::none_of(paths_, may_hold_it)) {
      fail(ErrorKind::kUsage, "the file in --until is not named like those given, such as {}",
           log_name_of(paths_.front()));
    }
  }

  std::string supply(const ObjectName& name, Catalog& catalog, bool /*rows_depend_on_it*/) override {
    if (!catalog_) survey();
    return catalog_->supply(name, order_of(source_.cursor()), catalog);
  }

  // A file that is still being written may bring DDL that is newer than the catalog.
  void notice(const Statement& statement) override {
    if (catalog_ && source_.cursor().transaction_count() > surveyed_transactions_) catalog_->forget(statement);
  }

  // Looks for DDL from here to the server's head: in the rest of the files, then in its log.
  void survey() {
    const TableFilter filter =
        *lower_case_table_names_ ? context_.options.filter.ignoring_case() : context_.options.filter;
    Warnings silence;
    FileSource rest(paths_, silence);
    const bool rereads = std::ranges::all_of(paths_, can_be_read_twice);
    LaterDdl ddl(*lower_case_table_names_);
    if (rereads) read_for_ddl(rest, ddl);
    const LogCursor& end = rereads ? rest.cursor() : source_.cursor();
    surveyed_transactions_ = end.transaction_count();

    // Only now, so that the catalog is newer than all the DDL that was found.
    Session session = server_.connect();
    ProvenCatalog catalog(session, server_,
                          [&](const std::string& database) { return filter.wants_database(database); });
    catalog.later_ddl() = std::move(ddl);
    std::string reason = "its log does not continue these files";
    try {
      if (const std::optional<DumpStart> start = continuation(session, server_, end)) {
        scan_log(server_, *start, catalog.head(),
                 [&](const LogCursor& cursor) { catalog.later_ddl().note(cursor, after_all_files()); });
        reason.clear();
      }
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kPosition) throw;
      reason = "it no longer has all its log since these files";
    }
    if (!reason.empty()) {
      catalog.later_ddl().note_unknown_stretch(after_all_files(),
                                               "the server's present definition does not count, as " + reason);
    }
    catalog_ = std::move(catalog);
  }

  void read_for_ddl(FileSource& files, LaterDdl& ddl) const {
    try {
      for (EventSource::Status status{}; status != EventSource::Status::kEnd;) {
        context_.stop.throw_if_raised();
        status = files.next(1s);
        if (status == EventSource::Status::kEvent) ddl.note(files.cursor(), order_of(files.cursor()));
        if (status == EventSource::Status::kGap) {
          ddl.note_unknown_stretch(order_of(files.cursor()), "DDL may hide in a gap between the files that follow");
        }
      }
    } catch (const Error&) {
      // The stream will stop there with this error. The server's log takes over from the last whole transaction.
      return;
    }
  }

  bool read(std::size_t files_back, const std::function<void(const LogCursor&)>& visit) override {
    std::string path = source_.path();
    for (std::size_t step = 0; step < files_back && !path.empty(); ++step) {
      const auto given = std::ranges::find(paths_, path);
      // Among numbered files, the one given before may lie beyond a gap.
      const std::string before = given != paths_.begin() && given != paths_.end() ? *std::prev(given) : "";
      const auto name = LogName::parse(log_name_of(path));
      const bool precedes = !name || log_name_of(before) == LogName{name->stem, name->number - 1}.to_string();
      path = precedes ? before : previous_log_file(path);
    }
    if (!can_be_read_twice(path)) return false;
    Warnings silence;
    FileSource file({path}, silence);
    const Position& commit = source_.cursor().transaction().start;
    while (file.next(1s) != EventSource::Status::kEnd) {
      context_.stop.throw_if_raised();
      if (files_back == 0 && file.cursor().transaction().start == commit) break;
      visit(file.cursor());
    }
    return true;
  }

  std::vector<std::string> paths_;
  std::optional<ServerAddress> address_;
  StreamContext& context_;
  Window window_;
  FileSource source_;
  ServerLink server_;
  std::optional<bool> lower_case_table_names_;
  std::optional<ProvenCatalog> catalog_;
  std::uint64_t surveyed_transactions_ = 0;
};

}  // namespace

std::unique_ptr<Origin> make_file_origin(const std::vector<std::string>& paths, std::optional<ServerAddress> server,
                                         StreamContext& context) {
  return std::make_unique<FileOrigin>(list_log_files(paths), std::move(server), context);
}

}  // namespace rowtap
