#include "sink/kafka/library.h"

#include "base/fail.h"
#include "sink/shared_library.h"

namespace rowtap::kafka {
namespace {

// Before this, a commit that has timed out can't be resumed.
constexpr int kLeastVersion = 0x02000000;

Library load_library() {
  const SharedLibrary library("librdkafka.so.1", "a Kafka sink needs librdkafka 2.0 or later", "librdkafka1");
  Library kafka{};
  library.look_up("rd_kafka_version", kafka.version);
  if (kafka.version() < kLeastVersion) {
    fail(ErrorKind::kUnsupported, "a Kafka sink needs librdkafka 2.0 or later; the one that is installed is older");
  }

  library.look_up("rd_kafka_AdminOptions_destroy", kafka.admin_options_destroy);
  library.look_up("rd_kafka_AdminOptions_new", kafka.admin_options_new);
  library.look_up("rd_kafka_AdminOptions_set_operation_timeout", kafka.admin_options_set_operation_timeout);
  library.look_up("rd_kafka_AdminOptions_set_request_timeout", kafka.admin_options_set_request_timeout);
  library.look_up("rd_kafka_ConfigEntry_name", kafka.config_entry_name);
  library.look_up("rd_kafka_ConfigEntry_value", kafka.config_entry_value);
  library.look_up("rd_kafka_ConfigResource_configs", kafka.config_resource_configs);
  library.look_up("rd_kafka_ConfigResource_destroy", kafka.config_resource_destroy);
  library.look_up("rd_kafka_ConfigResource_new", kafka.config_resource_new);
  library.look_up("rd_kafka_CreateTopics", kafka.create_topics);
  library.look_up("rd_kafka_CreateTopics_result_topics", kafka.create_topics_result_topics);
  library.look_up("rd_kafka_DescribeConfigs", kafka.describe_configs);
  library.look_up("rd_kafka_DescribeConfigs_result_resources", kafka.describe_configs_result_resources);
  library.look_up("rd_kafka_NewTopic_destroy", kafka.new_topic_destroy);
  library.look_up("rd_kafka_NewTopic_new", kafka.new_topic_new);
  library.look_up("rd_kafka_NewTopic_set_config", kafka.new_topic_set_config);
  library.look_up("rd_kafka_abort_transaction", kafka.abort_transaction);
  library.look_up("rd_kafka_begin_transaction", kafka.begin_transaction);
  library.look_up("rd_kafka_commit_transaction", kafka.commit_transaction);
  library.look_up("rd_kafka_conf_destroy", kafka.conf_destroy);
  library.look_up("rd_kafka_conf_get", kafka.conf_get);
  library.look_up("rd_kafka_conf_new", kafka.conf_new);
  library.look_up("rd_kafka_conf_set", kafka.conf_set);
  library.look_up("rd_kafka_conf_set_dr_msg_cb", kafka.conf_set_dr_msg_cb);
  library.look_up("rd_kafka_conf_set_error_cb", kafka.conf_set_error_cb);
  library.look_up("rd_kafka_conf_set_log_cb", kafka.conf_set_log_cb);
  library.look_up("rd_kafka_conf_set_opaque", kafka.conf_set_opaque);
  library.look_up("rd_kafka_consume", kafka.consume);
  library.look_up("rd_kafka_consume_start", kafka.consume_start);
  library.look_up("rd_kafka_consume_stop", kafka.consume_stop);
  library.look_up("rd_kafka_controllerid", kafka.controllerid);
  library.look_up("rd_kafka_destroy", kafka.destroy);
  library.look_up("rd_kafka_err2str", kafka.err2str);
  library.look_up("rd_kafka_error_code", kafka.error_code);
  library.look_up("rd_kafka_error_destroy", kafka.error_destroy);
  library.look_up("rd_kafka_error_is_retriable", kafka.error_is_retriable);
  library.look_up("rd_kafka_error_string", kafka.error_string);
  library.look_up("rd_kafka_event_destroy", kafka.event_destroy);
  library.look_up("rd_kafka_event_error", kafka.event_error);
  library.look_up("rd_kafka_event_error_string", kafka.event_error_string);
  library.look_up("rd_kafka_fatal_error", kafka.fatal_error);
  library.look_up("rd_kafka_flush", kafka.flush);
  library.look_up("rd_kafka_init_transactions", kafka.init_transactions);
  library.look_up("rd_kafka_last_error", kafka.last_error);
  library.look_up("rd_kafka_message_destroy", kafka.message_destroy);
  library.look_up("rd_kafka_metadata", kafka.metadata);
  library.look_up("rd_kafka_metadata_destroy", kafka.metadata_destroy);
  library.look_up("rd_kafka_msg_partitioner_murmur2", kafka.msg_partitioner_murmur2);
  library.look_up("rd_kafka_new", kafka.create);
  library.look_up("rd_kafka_poll", kafka.poll);
  library.look_up("rd_kafka_produce", kafka.produce);
  library.look_up("rd_kafka_produceva", kafka.produceva);
  library.look_up("rd_kafka_purge", kafka.purge);
  library.look_up("rd_kafka_queue_destroy", kafka.queue_destroy);
  library.look_up("rd_kafka_queue_new", kafka.queue_new);
  library.look_up("rd_kafka_queue_poll", kafka.queue_poll);
  library.look_up("rd_kafka_topic_destroy", kafka.topic_destroy);
  library.look_up("rd_kafka_topic_new", kafka.topic_new);
  library.look_up("rd_kafka_topic_result_error", kafka.topic_result_error);
  library.look_up("rd_kafka_topic_result_error_string", kafka.topic_result_error_string);
  return kafka;
}

}  // namespace

const Library& librdkafka() {
  static const Library library = load_library();
  return library;
}

}  // namespace rowtap::kafka
