#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "migrate/field_filters.h"
#include "migrate/import_options.h"
#include "migrate/kafka_settings.h"
#include "migrate/left_settings.h"
#include "migrate/meta_file.h"
#include "source/bound.h"
#include "source/place.h"
#include "zookeeper/address.h"

namespace rowtap {

struct ClientStart {
  // As `from`.
  std::string text;
  // Nothing if no server was asked.
  std::optional<Place> place;
  // In sentences: why there, and what follows from it.
  std::vector<std::string> remarks;
  // No cursor and no setting gave it, so that what committed before is passed over.
  bool is_head_by_default = false;
};

struct ImportedClient {
  // Nothing for the place of the first client, if none has ever subscribed.
  std::optional<StoredClient> stored;
  // As flags and messages call it.
  std::string name;
  std::optional<ClientStart> start;
};

// One of Canal's instances.
struct Destination {
  std::string name;

  // The parts of its source's URL, the first with the password. Offsets count on the first host.
  std::string login;
  std::vector<Endpoint> hosts;
  std::string url_options;
  // The first destination with the same URL, which is settled with the starts.
  std::string source;

  std::string filter;
  std::string black_filter;
  std::vector<FieldFilter> field_filters;
  std::vector<std::string> excluded_operations;
  // In Canal's Kafka mode, in place of the settings for batches.
  std::optional<KafkaRoutes> kafka;
  bool counts_entries = false;
  std::optional<std::int64_t> batch_unit;
  bool ddl_isolation = false;
  bool transaction_entries = true;

  bool uses_gtids = false;
  // Where Canal starts without a cursor, as `from`; empty for the server's head.
  std::string configured_start;
  // Why its cursors can't be read; empty if they can.
  std::string cursor_problem;
  // The node in ZooKeeper that shows a server to be up for it; empty if none was seen.
  std::string sign_of_life;
  // At least one. The configured pipe serves the first.
  std::vector<ImportedClient> clients;

  std::vector<std::string> notes;

  [[nodiscard]] std::string url() const;
};

// What Canal's conf folder says.
struct Installation {
  // In Canal's Kafka mode, in place of the listener.
  std::optional<KafkaProducer> kafka;
  std::string listen;
  std::string advertised_host;
  std::string user;
  std::string password_hash;
  bool allows_no_password = false;
  // For [cluster].
  std::optional<zk::Address> zookeeper;
  std::string time_zone;
  std::vector<Destination> destinations;

  std::vector<std::string> warnings;
  std::vector<LeftSettings> left;
};

// It connects only to ZooKeeper. Throws ErrorKind::kUsage or kIo, and kUnsupported for a mode that rowtap lacks.
Installation read_installation(const ImportOptions& options);

}  // namespace rowtap
