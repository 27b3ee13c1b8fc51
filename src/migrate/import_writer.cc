#include "migrate/import_writer.h"

#include <algorithm>
#include <filesystem>

#include "base/fail.h"
#include "migrate/import_text.h"
#include "service/adoption.h"
#include "service/config.h"
#include "state/data_dir.h"
#include "state/private_file.h"

namespace rowtap {
namespace {

namespace fs = std::filesystem;

// Returns it as the service reads it.
ServiceConfig write_draft(PrivateFile& draft, const std::string& text) {
  draft.write(text);
  try {
    return read_config(draft.draft_path());
  } catch (const Error& error) {
    fail(ErrorKind::kUsage,
         "rowtap would refuse the imported settings, so nothing was written; correct the one that this came from, or "
         "leave its destination out with --skip: {}",
         error.what());
  }
}

std::vector<PipeRecord> records_of(const Installation& canal, const ServiceConfig& config) {
  std::vector<PipeRecord> records;
  for (const Destination& destination : canal.destinations) {
    const PipeConfig& pipe = *std::ranges::find(config.pipes, destination.name, &PipeConfig::name);
    for (const ImportedClient& client : destination.clients) {
      // Without the pipe's digest, the service would take it for a new pipe and drop the checkpoint.
      PipeRecord& record = records.emplace_back();
      adopt(record, pipe, false, nullptr);
      const ClientStart start = client.start.value_or(ClientStart());
      record.start = start.place ? std::nullopt : std::optional(start.text);
      if (start.place) record.checkpoint = {.place = *start.place};
      record.overrides_sink = true;
      if (&client != &destination.clients.front()) record.name = client.name;
      if (!client.stored || canal.kafka) continue;
      record.client_id = client.stored->id;
      if (!client.stored->subscription.empty()) record.subscription = client.stored->subscription;
    }
  }
  return records;
}

// Adds a forgotten record for each earlier client of these destinations that the import does not replace.
void clear_the_way(DataDir& data, std::vector<PipeRecord>& records, const ImportOptions& options) {
  const auto is_imported = [&](const std::string& name) {
    return std::ranges::count(records, name, &PipeRecord::name) > 0;
  };
  for (const PipeRecord& old : data.pipes()) {
    if (old.is_forgotten || !is_imported(destination_of(old.name))) continue;
    if (!options.overwrites_positions) {
      fail(ErrorKind::kUsage,
           "{} already has a position for {}, so nothing was written; pass --overwrite-positions to put Canal's in its "
           "place, or choose another --data-dir",
           data.path(), old.name);
    }
    if (!is_imported(old.name)) records.push_back({.name = old.name, .is_forgotten = true});
  }
}

}  // namespace

void write_import(const Installation& canal, const ImportOptions& options) {
  const fs::file_status existing = fs::symlink_status(options.output);
  if (fs::is_directory(existing)) fail(ErrorKind::kUsage, "--output {} is a folder; name a file", options.output);
  if (fs::exists(existing) && (!options.overwrites_config || !fs::is_regular_file(existing))) {
    fail(ErrorKind::kUsage, "{} exists, so nothing was written; {}choose another --output", options.output,
         fs::is_regular_file(existing) ? "pass --overwrite-config, or " : "");
  }
  PrivateFile draft(options.output, options.overwrites_config);
  const ServiceConfig config = write_draft(
      draft, config_text(canal, options.data_dir.empty() ? "data" : fs::absolute(options.data_dir).lexically_normal()));
  if (options.is_dry_run && !DataDir::exists(config.data_dir)) return;

  const std::unique_ptr<DataDir> data = DataDir::open(config.data_dir);
  if (!data) fail(ErrorKind::kState, "{} is in use, so nothing was written; stop the service first", config.data_dir);
  if (data->membership()) {
    fail(ErrorKind::kState, "{} belongs to a cluster, whose positions are in ZooKeeper; choose another --data-dir",
         config.data_dir);
  }
  std::vector<PipeRecord> records = records_of(canal, config);
  clear_the_way(*data, records, options);
  if (options.is_dry_run) return;
  for (const PipeRecord& record : records) remove_path(data->catch_up_path(record.name));
  // First, so that no crash leaves a configuration that would run without them.
  data->save(records, true);
  draft.publish();
}

}  // namespace rowtap
