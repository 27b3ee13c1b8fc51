// Checkpoints and pipe records as JSON; docs/storage.md describes it. One file, since the library is slow to compile.

#include <nlohmann/json.hpp>

#include "base/fail.h"
#include "state/database.h"
#include "state/pipe_record.h"

namespace rowtap {
namespace {

using Json = nlohmann::ordered_json;

constexpr unsigned kCheckpointVersion = 1;
constexpr unsigned kPipeRecordVersion = 1;

template <typename T>
void read_if_present(const Json& object, const char* key, T& target) {
  if (const auto found = object.find(key); found != object.end()) found->get_to(target);
}

template <typename T>
void read_if_present(const Json& object, const char* key, std::optional<T>& target) {
  if (object.contains(key)) target = object[key].get<T>();
}

template <typename T>
void write_if_present(Json& object, const char* key, const std::optional<T>& value) {
  if (value) object[key] = *value;
}

std::string text_of(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

template <typename T>
T parse(std::string_view text, std::string_view where) {
  try {
    return Json::parse(text).get<T>();
  } catch (const Json::exception&) {
    fail(ErrorKind::kCorrupt, "{} is damaged, or was not written by rowtap", where);
  } catch (const Error& error) {
    fail(error.kind(), "{}: {}", where, error.what());
  }
}

}  // namespace

void to_json(Json& json, const Gtid& gtid) {
  std::string text;
  gtid.append_to(text);
  json = std::move(text);
}

void from_json(const Json& json, Gtid& gtid) {
  const std::optional<Gtid> parsed = Gtid::parse(json.get_ref<const std::string&>());
  if (!parsed) fail(ErrorKind::kCorrupt, "a GTID is malformed");
  gtid = *parsed;
}

void to_json(Json& json, const Position& position) { json = {{"file", position.file}, {"offset", position.offset}}; }

void from_json(const Json& json, Position& position) {
  json.at("file").get_to(position.file);
  json.at("offset").get_to(position.offset);
}

void to_json(Json& json, const TransactionHead& head) {
  json = head.start;
  write_if_present(json, "gtid", head.gtid);
  json["server_id"] = head.server_id;
  json["micros"] = head.commit_micros;
  json["precise"] = head.precise_time;
  json["began"] = head.first_statement_time;
}

void from_json(const Json& json, TransactionHead& head) {
  json.get_to(head.start);
  read_if_present(json, "gtid", head.gtid);
  json.at("server_id").get_to(head.server_id);
  json.at("micros").get_to(head.commit_micros);
  json.at("precise").get_to(head.precise_time);
  json.at("began").get_to(head.first_statement_time);
}

void to_json(Json& json, const Checkpoint& checkpoint) {
  const Place& place = checkpoint.place;
  json = {{"version", kCheckpointVersion},
          {"file", place.position.file},
          {"offset", place.position.offset},
          {"gtids", place.history.gtids.to_string()},
          {"gtid_mode", place.uses_gtids},
          {"gtids_complete", place.history.knows_earlier_gtids},
          {"server_id", place.server.server_id},
          {"server_uuid", place.server.uuid},
          {"file_time", place.file_time},
          {"mark_offset", place.mark.offset},
          // As text, since many readers of JSON round at 53 bits.
          {"mark_digest", std::to_string(place.mark.digest)}};
  write_if_present(json, "skips_until", place.skips_until);
  if (place.history.has_last) json["last"] = place.history.last;
  write_if_present(json, "replaced_gtid", place.history.replaced_in_domain);
  if (!checkpoint.begun.empty()) json["begun"] = checkpoint.begun;
  if (!checkpoint.owner.empty()) json["owner"] = checkpoint.owner;
  if (!checkpoint.filter.empty()) json["filter"] = checkpoint.filter;
  if (!checkpoint.snapshot.empty()) json["snapshot"] = checkpoint.snapshot;
  if (checkpoint.order != 0) json["order"] = checkpoint.order;
  if (checkpoint.schema) json["schema"] = *checkpoint.schema;
}

void from_json(const Json& json, Checkpoint& checkpoint) {
  require_known_version("the checkpoint", json.at("version").get<std::uint64_t>(), kCheckpointVersion);
  Place& place = checkpoint.place;
  json.get_to(place.position);
  const std::optional<GtidSet> gtids = GtidSet::parse(json.at("gtids").get_ref<const std::string&>());
  if (!gtids) fail(ErrorKind::kCorrupt, "the GTID set is malformed");
  place.history.gtids = *gtids;
  json.at("gtid_mode").get_to(place.uses_gtids);
  json.at("gtids_complete").get_to(place.history.knows_earlier_gtids);
  json.at("server_id").get_to(place.server.server_id);
  json.at("server_uuid").get_to(place.server.uuid);
  json.at("file_time").get_to(place.file_time);
  json.at("mark_offset").get_to(place.mark.offset);
  place.mark.digest = std::strtoull(json.at("mark_digest").get_ref<const std::string&>().c_str(), nullptr, 10);
  read_if_present(json, "skips_until", place.skips_until);
  place.history.has_last = json.contains("last");
  read_if_present(json, "last", place.history.last);
  read_if_present(json, "replaced_gtid", place.history.replaced_in_domain);
  read_if_present(json, "begun", checkpoint.begun);
  read_if_present(json, "owner", checkpoint.owner);
  read_if_present(json, "filter", checkpoint.filter);
  read_if_present(json, "snapshot", checkpoint.snapshot);
  read_if_present(json, "order", checkpoint.order);
  if (json.contains("schema"))
    checkpoint.schema = std::make_shared<const std::string>(json["schema"].get<std::string>());
}

void to_json(Json& json, const ChangeName& name) {
  json["tx"] = name.tx;
  write_if_present(json, "seq", name.seq);
}

void from_json(const Json& json, ChangeName& name) {
  json.at("tx").get_to(name.tx);
  read_if_present(json, "seq", name.seq);
}

NLOHMANN_JSON_SERIALIZE_ENUM(PipeFault::Cause, {{PipeFault::Cause::kOther, "other"},  // NOLINT
                                                {PipeFault::Cause::kUnknownSchema, "unknown_schema"},
                                                {PipeFault::Cause::kEmptiedSink, "emptied_sink"},
                                                {PipeFault::Cause::kSnapshot, "snapshot"},
                                                {PipeFault::Cause::kRewind, "rewind"},
                                                {PipeFault::Cause::kTakenCheckpoint, "taken_checkpoint"}})

void to_json(Json& json, const PipeFault& fault) {
  json = {{"message", fault.message}, {"cause", fault.cause}};
  write_if_present(json, "change", fault.change);
}

void from_json(const Json& json, PipeFault& fault) {
  json.at("message").get_to(fault.message);
  json.at("cause").get_to(fault.cause);
  read_if_present(json, "change", fault.change);
}

void to_json(Json& json, const TablePatterns& tables) {
  json["include"] = tables.include;
  json["exclude"] = tables.exclude;
}

void from_json(const Json& json, TablePatterns& tables) {
  json.at("include").get_to(tables.include);
  json.at("exclude").get_to(tables.exclude);
}

void to_json(Json& json, const SnapshotRequest& request) {
  json = request.tables;
  write_if_present(json, "except", request.except);
  json["where"] = request.where;
  json["may_match_nothing"] = request.may_match_nothing;
  json["label"] = request.label;
}

void from_json(const Json& json, SnapshotRequest& request) {
  json.get_to(request.tables);
  read_if_present(json, "except", request.except);
  json.at("where").get_to(request.where);
  json.at("may_match_nothing").get_to(request.may_match_nothing);
  json.at("label").get_to(request.label);
}

NLOHMANN_JSON_SERIALIZE_ENUM(SnapshotOrder::Kind, {{SnapshotOrder::Kind::kCopy, "copy"},  // NOLINT
                                                   {SnapshotOrder::Kind::kFirstCopy, "first_copy"},
                                                   {SnapshotOrder::Kind::kCancel, "cancel"},
                                                   {SnapshotOrder::Kind::kClearAndCopy, "clear_and_copy"}})

void to_json(Json& json, const SnapshotOrder& order) {
  json = {{"number", order.number}, {"kind", order.kind}, {"request", order.request}};
}

void from_json(const Json& json, SnapshotOrder& order) {
  json.at("number").get_to(order.number);
  json.at("kind").get_to(order.kind);
  json.at("request").get_to(order.request);
}

void to_json(Json& json, const PipeRecord& record) {
  json = {{"version", kPipeRecordVersion},
          {"name", record.name},
          {"id", record.id},
          {"source", record.source},
          {"sink", record.sink},
          {"digest", record.digest},
          {"tables", record.tables},
          {"sink_has_checkpoint", record.sink_has_checkpoint},
          {"overrides_sink", record.overrides_sink},
          {"rewinding", record.is_rewinding},
          {"doubts_catalog", record.doubts_catalog},
          {"has_ordered_first_copy", record.has_ordered_first_copy},
          {"orders", record.orders},
          {"paused", record.is_paused},
          {"forgotten", record.is_forgotten},
          {"skips", record.skips},
          {"notes", record.notes}};
  write_if_present(json, "checkpoint", record.checkpoint);
  write_if_present(json, "start", record.start);
  write_if_present(json, "fault", record.fault);
  write_if_present(json, "client_id", record.client_id);
  write_if_present(json, "subscription", record.subscription);
  if (record.is_vacant) json["vacant"] = true;
  write_if_present(json, "origin", record.origin);
  if (!record.node.empty()) json["node"] = record.node;
}

void from_json(const Json& json, PipeRecord& record) {
  require_known_version("the pipe's record", json.at("version").get<std::uint64_t>(), kPipeRecordVersion);
  json.at("name").get_to(record.name);
  json.at("id").get_to(record.id);
  json.at("source").get_to(record.source);
  json.at("sink").get_to(record.sink);
  json.at("digest").get_to(record.digest);
  json.at("tables").get_to(record.tables);
  json.at("sink_has_checkpoint").get_to(record.sink_has_checkpoint);
  json.at("overrides_sink").get_to(record.overrides_sink);
  json.at("rewinding").get_to(record.is_rewinding);
  json.at("doubts_catalog").get_to(record.doubts_catalog);
  json.at("has_ordered_first_copy").get_to(record.has_ordered_first_copy);
  json.at("orders").get_to(record.orders);
  json.at("paused").get_to(record.is_paused);
  json.at("forgotten").get_to(record.is_forgotten);
  json.at("skips").get_to(record.skips);
  json.at("notes").get_to(record.notes);
  read_if_present(json, "checkpoint", record.checkpoint);
  read_if_present(json, "start", record.start);
  read_if_present(json, "fault", record.fault);
  read_if_present(json, "client_id", record.client_id);
  read_if_present(json, "subscription", record.subscription);
  record.is_vacant = json.value("vacant", false);
  read_if_present(json, "origin", record.origin);
  read_if_present(json, "node", record.node);
}

std::string to_json(const Checkpoint& checkpoint) { return text_of(checkpoint); }

Checkpoint checkpoint_from_json(std::string_view json, std::string_view where) {
  return parse<Checkpoint>(json, where);
}

std::string to_json(const PipeRecord& record) { return text_of(record); }

PipeRecord pipe_record_from_json(std::string_view json, std::string_view where) {
  return parse<PipeRecord>(json, where);
}

}  // namespace rowtap
