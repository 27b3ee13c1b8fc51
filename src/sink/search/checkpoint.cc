#include "sink/search/checkpoint.h"

#include "base/fail.h"
#include "base/random_id.h"
#include "base/url.h"
#include "base/words.h"
#include "sink/search/indexes.h"

namespace rowtap::search {
namespace {

constexpr int kFormatVersion = 1;
constexpr std::string_view kReading = "read the checkpoint";
constexpr std::string_view kWriting = "write the checkpoint";

Json json_of(const Holdings& holdings) {
  Json list = Json::array();
  for (const Holding& one : holdings) {
    list.push_back(Json::array({one.database, one.table, one.index_template, one.index, one.id_prefix, one.id_columns,
                                one.identity.name, one.identity.uuid}));
  }
  return list;
}

Holdings holdings_from(const Json& list) {
  Holdings holdings;
  for (const Json& one : list) {
    const auto text = [&](std::size_t index) { return one.at(index).get<std::string>(); };
    holdings.push_back({text(0), text(1), text(2), text(3), text(4), text(5), {text(6), text(7)}});
  }
  return holdings;
}

Json json_of(const PipeState& state) {
  const VersionRecord& versions = state.versions;
  Json runs = Json::array();
  for (const VersionRun& run : versions.runs) runs.push_back({run.transaction, run.seq, run.count, run.version});
  return {{"version", kFormatVersion},       {"position", state.position ? Json(*state.position) : Json()},
          {"writer", state.writer},          {"confirmed", versions.confirmed},
          {"ceiling", versions.ceiling},     {"runs", std::move(runs)},
          {"deletions", versions.deletions}, {"tables", json_of(state.holdings)},
          {"sweeps", json_of(state.sweeps)}};
}

// Throws Json::exception too.
std::optional<PipeState> state_from(const Json& json) {
  PipeState state{.writer = json.at("writer").get<std::string>(),
                  .holdings = holdings_from(json.at("tables")),
                  .sweeps = holdings_from(json.at("sweeps"))};
  if (!json.at("position").is_null()) state.position = json.at("position").get<std::string>();
  VersionRecord& versions = state.versions;
  json.at("confirmed").get_to(versions.confirmed);
  json.at("ceiling").get_to(versions.ceiling);
  json.at("deletions").get_to(versions.deletions);
  const auto is_covered = [&](Version version) { return version >= 0 && version <= versions.ceiling; };
  if (!is_covered(versions.confirmed) || versions.ceiling - Versions::kHighest > Versions::kHighest / 32)
    return std::nullopt;
  for (const Json& numbers : json.at("runs")) {
    const VersionRun run{numbers.at(0), numbers.at(1), numbers.at(2), numbers.at(3)};
    if (!is_covered(run.version) || run.count > static_cast<std::uint64_t>(versions.ceiling - run.version) + 1) {
      return std::nullopt;
    }
    versions.runs.push_back(run);
  }
  return state;
}

}  // namespace

CheckpointDocument::CheckpointDocument(Client& client, std::string index, std::string key)
    : client_(&client),
      index_(std::move(index)),
      key_(std::move(key)),
      resource_(fmt::format("/{}/_doc/{}", percent_encoded(index_), percent_encoded(key_))) {}

std::optional<PipeState> CheckpointDocument::read() {
  const Reply reply = client_->call("GET", resource_);
  revision_.reset();
  if (reply.lacks_index() || member(reply.body, "found") == false) return std::nullopt;
  if (!reply.is_ok()) client_->fail_for(kReading, reply);
  const Json& number = member(reply.body, "_seq_no");
  const Json& term = member(reply.body, "_primary_term");
  if (!number.is_number_integer() || !term.is_number_integer()) client_->fail_unreadable(kReading);
  revision_ = {number, term};

  const Json& source = member(reply.body, "_source");
  const Json& version = member(source, "version");
  const std::string name = printable(index_ + '/' + key_);
  if (version.is_number_integer() && version > kFormatVersion) {
    fail(ErrorKind::kSink, "the checkpoint {} has version {}, from a later rowtap; run that one", name, version.dump());
  }
  std::optional<PipeState> state;
  try {
    if (version == kFormatVersion) state = state_from(source);
  } catch (const Json::exception&) {
    state.reset();
  }
  if (state) return state;
  fail(ErrorKind::kSink, "the document {} is no checkpoint, or a damaged one; delete it, or set another checkpoint_key",
       name);
}

// A late write makes a deleted index anew with the default mapping, so that is set apart from making it.
void CheckpointDocument::prepare_index() {
  find_or_create_index(*client_, index_, R"({"number_of_shards":1,"auto_expand_replicas":"0-1"})");
  client_->require(kWriting, "PUT", fmt::format("/{}/_mapping", percent_encoded(index_)), {{"dynamic", false}});
}

PipeState CheckpointDocument::claim() {
  std::optional<PipeState> stored = read();
  if (!stored) prepare_index();
  PipeState state = stored ? std::move(*stored) : PipeState{.versions = Versions::first_record()};
  state.writer = random_id();
  write(state);
  return state;
}

void CheckpointDocument::write(const PipeState& state) {
  const std::string condition =
      revision_ ? fmt::format("if_seq_no={}&if_primary_term={}", revision_->number, revision_->term) : "op_type=create";
  const Reply reply = client_->call("PUT", resource_ + '?' + condition, json_of(state));
  if (reply.status == 409) fail_changed();
  if (!reply.is_ok()) client_->fail_for(kWriting, reply);
  const Json& number = member(reply.body, "_seq_no");
  const Json& term = member(reply.body, "_primary_term");
  if (!number.is_number_integer() || !term.is_number_integer()) client_->fail_unreadable(kWriting);
  revision_ = {number, term};
}

void CheckpointDocument::require_unchanged() {
  const std::optional<Revision> own = revision_;
  read();
  if (std::exchange(revision_, own) != own) fail_changed();
}

void CheckpointDocument::fail_changed() const {
  fail(ErrorKind::kConnection,
       "the checkpoint {} was deleted, or claimed by another writer; does a second rowtap run a pipe of this name?",
       printable(index_ + '/' + key_));
}

std::vector<ForeignHolding> CheckpointDocument::foreign_holdings() {
  std::vector<ForeignHolding> found;
  scan_index(*client_, index_, Json::array({"version", "tables"}), [&](const Json& hits) {
    for (const Json& hit : hits) {
      const std::string key = text_of(hit, "_id");
      if (key == key_) continue;
      try {
        for (Holding& holding : holdings_from(member(member(hit, "_source"), "tables"))) {
          found.push_back({key, std::move(holding)});
        }
      } catch (const Json::exception&) {
        fail(ErrorKind::kSink, "the checkpoint {} of another pipe can't be read; set another checkpoint_index",
             printable(index_ + '/' + key));
      }
    }
  });
  return found;
}

}  // namespace rowtap::search
