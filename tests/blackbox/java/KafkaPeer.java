import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.*;
import org.apache.kafka.clients.admin.*;
import org.apache.kafka.clients.consumer.*;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.clients.producer.internals.BuiltInPartitioner;
import org.apache.kafka.common.*;
import org.apache.kafka.common.acl.*;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.resource.*;
import org.apache.kafka.common.serialization.*;

/** Kafka's own clients. Each line of the input is a request in JSON, and each line of the output its answer. */
public class KafkaPeer {
  static final ObjectMapper JSON = new ObjectMapper();
  static String brokers;
  static Admin admin;
  static KafkaProducer<String, String> producer;

  public static void main(String[] arguments) throws Exception {
    brokers = arguments[0];
    admin = Admin.create(Map.of("bootstrap.servers", brokers));
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    PrintStream out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    for (String line; (line = in.readLine()) != null; ) {
      Map<String, Object> answer = new HashMap<>();
      try {
        answer.put("result", serve(JSON.readTree(line)));
      } catch (Exception error) {
        answer.put("error", error.toString());
      }
      out.println(JSON.writeValueAsString(answer));
    }
    System.exit(0);
  }

  static Object serve(JsonNode request) throws Exception {
    String topic = request.path("topic").asText();
    return switch (request.get("do").asText()) {
      case "topics" -> admin.listTopics().names().get();
      case "create" -> create(topic, request);
      case "delete" -> admin.deleteTopics(List.of(topic)).all().get();
      case "describe" -> describe(topic);
      case "set" -> set(topic, new ConfigEntry(request.get("name").asText(), request.get("value").asText()));
      case "allow" -> allow(request);
      case "read" -> read(topic, request.get("isolation").asText());
      case "partition" -> partitionOf(utf8(request.get("key").asText()), request.get("partitions").asInt());
      case "write" -> write(topic, request);
      case "end" -> end(request.get("commit").asBoolean());
      default -> throw new IllegalArgumentException(request.toString());
    };
  }

  static Object create(String topic, JsonNode request) throws Exception {
    Map<String, String> config = new HashMap<>();
    request.get("config").properties().forEach(entry -> config.put(entry.getKey(), entry.getValue().asText()));
    NewTopic wanted = new NewTopic(topic, request.get("partitions").asInt(), (short) 1).configs(config);
    return admin.createTopics(List.of(wanted)).all().get();
  }

  static Object describe(String topic) throws Exception {
    Map<String, Object> facts = new HashMap<>();
    ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
    admin.describeConfigs(List.of(resource)).all().get().get(resource).entries()
        .forEach(entry -> facts.put(entry.name(), entry.value()));
    facts.put("partitions", partitionsOf(topic).size());
    return facts;
  }

  static Object set(String topic, ConfigEntry entry) throws Exception {
    ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
    AlterConfigOp change = new AlterConfigOp(entry, AlterConfigOp.OpType.SET);
    return admin.incrementalAlterConfigs(Map.of(resource, List.of(change))).all().get();
  }

  static Object allow(JsonNode request) throws Exception {
    ResourcePattern pattern = new ResourcePattern(
        ResourceType.fromString(request.get("resource").asText()), request.get("prefix").asText(), PatternType.PREFIXED);
    AccessControlEntry entry = new AccessControlEntry("User:" + request.get("user").asText(), "*",
        AclOperation.fromString(request.get("operation").asText()), AclPermissionType.ALLOW);
    return admin.createAcls(List.of(new AclBinding(pattern, entry))).all().get();
  }

  static List<TopicPartition> partitionsOf(String topic) throws Exception {
    return admin.describeTopics(List.of(topic)).allTopicNames().get().get(topic).partitions().stream()
        .map(each -> new TopicPartition(topic, each.partition())).toList();
  }

  /** All that a consumer can see now, in the order of each partition. */
  static Object read(String topic, String isolation) throws Exception {
    List<TopicPartition> partitions = partitionsOf(topic);
    Map<String, Object> config = Map.of("bootstrap.servers", brokers, "isolation.level", isolation,
        "fetch.max.wait.ms", 10, "max.poll.records", 100_000, "allow.auto.create.topics", false);
    List<Object> records = new ArrayList<>();
    try (var consumer = new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
      consumer.assign(partitions);
      consumer.seekToBeginning(partitions);
      Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
      while (partitions.stream().anyMatch(each -> consumer.position(each) < ends.get(each))) {
        for (ConsumerRecord<byte[], byte[]> record : consumer.poll(Duration.ofMillis(20))) {
          Map<String, String> headers = new HashMap<>();
          record.headers().forEach(header -> headers.put(header.key(), text(header.value())));
          Integer ofKey = record.key() == null ? null : partitionOf(record.key(), partitions.size());
          records.add(Arrays.asList(record.partition(), ofKey, text(record.key()), text(record.value()), headers));
        }
      }
    }
    return records;
  }

  static int partitionOf(byte[] key, int partitions) {
    return BuiltInPartitioner.partitionForKey(key, partitions);
  }

  /** Into partition 0, in a transaction that stays open until `end`. */
  static Object write(String topic, JsonNode request) throws Exception {
    if (producer == null) {
      Map<String, Object> config =
          Map.of("bootstrap.servers", brokers, "transactional.id", "peer", "transaction.timeout.ms", 600_000);
      producer = new KafkaProducer<>(config, new StringSerializer(), new StringSerializer());
      producer.initTransactions();
      producer.beginTransaction();
    }
    for (int copy = 0; copy < request.get("copies").asInt(); copy++) {
      producer.send(new ProducerRecord<>(topic, 0, request.get("key").asText(), request.get("value").textValue()));
    }
    producer.flush();
    return null;
  }

  static Object end(boolean commits) {
    try (var ending = producer) {
      producer = null;
      if (commits) ending.commitTransaction();
      else ending.abortTransaction();
    }
    return null;
  }

  static byte[] utf8(String text) {
    return text.getBytes(StandardCharsets.UTF_8);
  }

  static String text(byte[] bytes) {
    return bytes == null ? null : new String(bytes, StandardCharsets.UTF_8);
  }
}
