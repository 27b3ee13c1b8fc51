#pragma once

#include <librdkafka/rdkafka.h>

#include <memory>

namespace rowtap::kafka {

// librdkafka's functions. It is loaded at its first use, since the libraries that it brings would slow the start of
// every command.
struct Library {
  decltype(&::rd_kafka_AdminOptions_destroy) admin_options_destroy;
  decltype(&::rd_kafka_AdminOptions_new) admin_options_new;
  decltype(&::rd_kafka_AdminOptions_set_operation_timeout) admin_options_set_operation_timeout;
  decltype(&::rd_kafka_AdminOptions_set_request_timeout) admin_options_set_request_timeout;
  decltype(&::rd_kafka_ConfigEntry_name) config_entry_name;
  decltype(&::rd_kafka_ConfigEntry_value) config_entry_value;
  decltype(&::rd_kafka_ConfigResource_configs) config_resource_configs;
  decltype(&::rd_kafka_ConfigResource_destroy) config_resource_destroy;
  decltype(&::rd_kafka_ConfigResource_new) config_resource_new;
  decltype(&::rd_kafka_CreateTopics) create_topics;
  decltype(&::rd_kafka_CreateTopics_result_topics) create_topics_result_topics;
  decltype(&::rd_kafka_DescribeConfigs) describe_configs;
  decltype(&::rd_kafka_DescribeConfigs_result_resources) describe_configs_result_resources;
  decltype(&::rd_kafka_NewTopic_destroy) new_topic_destroy;
  decltype(&::rd_kafka_NewTopic_new) new_topic_new;
  decltype(&::rd_kafka_NewTopic_set_config) new_topic_set_config;
  decltype(&::rd_kafka_abort_transaction) abort_transaction;
  decltype(&::rd_kafka_begin_transaction) begin_transaction;
  decltype(&::rd_kafka_commit_transaction) commit_transaction;
  decltype(&::rd_kafka_conf_destroy) conf_destroy;
  decltype(&::rd_kafka_conf_get) conf_get;
  decltype(&::rd_kafka_conf_new) conf_new;
  decltype(&::rd_kafka_conf_set) conf_set;
  decltype(&::rd_kafka_conf_set_dr_msg_cb) conf_set_dr_msg_cb;
  decltype(&::rd_kafka_conf_set_error_cb) conf_set_error_cb;
  decltype(&::rd_kafka_conf_set_log_cb) conf_set_log_cb;
  decltype(&::rd_kafka_conf_set_opaque) conf_set_opaque;
  decltype(&::rd_kafka_consume) consume;
  decltype(&::rd_kafka_consume_start) consume_start;
  decltype(&::rd_kafka_consume_stop) consume_stop;
  decltype(&::rd_kafka_controllerid) controllerid;
  decltype(&::rd_kafka_destroy) destroy;
  decltype(&::rd_kafka_err2str) err2str;
  decltype(&::rd_kafka_error_code) error_code;
  decltype(&::rd_kafka_error_destroy) error_destroy;
  decltype(&::rd_kafka_error_is_retriable) error_is_retriable;
  decltype(&::rd_kafka_error_string) error_string;
  decltype(&::rd_kafka_event_destroy) event_destroy;
  decltype(&::rd_kafka_event_error) event_error;
  decltype(&::rd_kafka_event_error_string) event_error_string;
  decltype(&::rd_kafka_fatal_error) fatal_error;
  decltype(&::rd_kafka_flush) flush;
  decltype(&::rd_kafka_init_transactions) init_transactions;
  decltype(&::rd_kafka_last_error) last_error;
  decltype(&::rd_kafka_message_destroy) message_destroy;
  decltype(&::rd_kafka_metadata) metadata;
  decltype(&::rd_kafka_metadata_destroy) metadata_destroy;
  decltype(&::rd_kafka_msg_partitioner_murmur2) msg_partitioner_murmur2;
  decltype(&::rd_kafka_new) create;
  decltype(&::rd_kafka_poll) poll;
  decltype(&::rd_kafka_produce) produce;
  decltype(&::rd_kafka_produceva) produceva;
  decltype(&::rd_kafka_purge) purge;
  decltype(&::rd_kafka_queue_destroy) queue_destroy;
  decltype(&::rd_kafka_queue_new) queue_new;
  decltype(&::rd_kafka_queue_poll) queue_poll;
  decltype(&::rd_kafka_topic_destroy) topic_destroy;
  decltype(&::rd_kafka_topic_new) topic_new;
  decltype(&::rd_kafka_topic_result_error) topic_result_error;
  decltype(&::rd_kafka_topic_result_error_string) topic_result_error_string;
  decltype(&::rd_kafka_version) version;
};

// Throws ErrorKind::kUnsupported if it is not installed, or too old.
const Library& librdkafka();

// One of the library's objects, with its function that destroys it.
template <typename Object>
using Owned = std::unique_ptr<Object, void (*)(Object*)>;

}  // namespace rowtap::kafka
