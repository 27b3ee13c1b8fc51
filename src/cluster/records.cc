#include "cluster/records.h"

#include "admin/log.h"
#include "base/fail.h"
#include "cluster/blobs.h"
#include "cluster/forms.h"

namespace rowtap::cluster {
namespace {

constexpr const char* kBlobKey = "blob";

bool is_reference(std::string_view json) { return json.substr(json.find(',') + 1).starts_with(R"("blob":)"); }

void add_record(StoredRecords& stored, zk::Session& session, const Layout& layout, const std::string& path,
                std::string json) {
  const std::string where = path + " in ZooKeeper";
  if (is_reference(json)) {
    const std::vector<std::string> names = names_from_json(kBlobKey, json, where);
    json = names.empty() ? "" : read_blob(session, layout, names.front()).value_or("");
    stored.blobs.insert(names.begin(), names.end());
  }
  const PipeRecord& record = stored.records.emplace_back(pipe_record_from_json(json, where));
  if (record.checkpoint && record.checkpoint->schema) stored.blobs.insert(*record.checkpoint->schema);
}

}  // namespace

StoredRecords read_records(zk::Session& session, const Layout& layout) {
  session.sync();
  std::vector<std::string> paths = session.children(layout.pipes());
  for (std::string& path : paths) path = layout.pipe(path);
  std::vector<std::optional<zk::Node>> nodes = session.get_all(paths);
  StoredRecords stored;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    try {
      if (nodes[i]) add_record(stored, session, layout, paths[i], std::move(nodes[i]->data));
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kCorrupt) throw;
      fail(ErrorKind::kState, "{}; delete it, and a node that has a copy stores that", error.what());
    }
  }
  return stored;
}

void restore_record(zk::Session& session, const Layout& layout, const PipeRecord& record) {
  std::string json = to_json(record);
  if (json.size() > kMostChunkBytes) {
    session.make_path(layout.blobs(record.source), false);
    session.make_path(layout.chunks(record.source), false);
    BlobShelf shelf(session, layout, record.source, [&](zk::Step step) { (void)session.attempt({std::move(step)}); });
    json = reference_to(*shelf.put(json));
  }
  if (session.attempt({{zk::Step::Kind::kCreate, layout.pipe(record.name), json}})) {
    fail(ErrorKind::kConnection, "another node has just stored the pipe {}", record.name);
  }
  log(LogLevel::kInfo, "pipe", record.name, "its record went from the data directory to ZooKeeper");
}

std::string reference_to(const std::string& blob) { return names_to_json(kBlobKey, {blob}); }

}  // namespace rowtap::cluster
