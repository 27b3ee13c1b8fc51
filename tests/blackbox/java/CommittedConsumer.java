import java.io.BufferedOutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;

/** Follows a topic of JSON values with read_committed, and prints a line for each. Arguments: BROKERS TOPIC. */
public final class CommittedConsumer {
  public static void main(String[] arguments) throws InterruptedException {
    String topic = arguments[1];
    Map<String, Object> config = Map.of("bootstrap.servers", arguments[0], "isolation.level", "read_committed",
        "auto.offset.reset", "none", "allow.auto.create.topics", false, "fetch.max.wait.ms", 100,
        "reconnect.backoff.max.ms", 300, "retry.backoff.max.ms", 300);
    var consumer = new KafkaConsumer<>(config, new StringDeserializer(), new StringDeserializer());
    List<PartitionInfo> partitions;
    while ((partitions = consumer.partitionsFor(topic)).isEmpty()) Thread.sleep(100);
    consumer.assign(partitions.stream().map(each -> new TopicPartition(topic, each.partition())).toList());
    consumer.assignment().forEach(partition -> consumer.seek(partition, 0));

    PrintStream out = new PrintStream(new BufferedOutputStream(System.out), false, StandardCharsets.UTF_8);
    while (true) {
      for (ConsumerRecord<String, String> record : consumer.poll(Duration.ofSeconds(1))) {
        out.println("{\"partition\":" + record.partition() + ",\"value\":" + record.value().strip() + "}");
      }
      out.flush();
    }
  }
}
