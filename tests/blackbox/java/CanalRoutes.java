import com.alibaba.fastjson2.JSON;
import com.alibaba.fastjson2.JSONObject;
import com.alibaba.otter.canal.connector.core.producer.MQMessageUtils;
import com.alibaba.otter.canal.protocol.CanalEntry;
import com.alibaba.otter.canal.protocol.FlatMessage;
import com.alibaba.otter.canal.protocol.Message;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.*;

/** Prints the topic and partition that Canal's own rules give the row, or the DDL, on each line of the input. */
public class CanalRoutes {
  public static void main(String[] arguments) throws Exception {
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = in.readLine()) != null; ) {
      JSONObject asked = JSON.parseObject(line);
      String topic = topicOf(asked);
      System.out.println("route " + topic + " " + partitionOf(asked, topic));
    }
    System.exit(0);
  }

  static String topicOf(JSONObject asked) {
    String rules = asked.getString("dynamic_topic");
    if (rules == null) return asked.getString("topic");
    CanalEntry.Entry entry = CanalEntry.Entry.newBuilder()
        .setEntryType(CanalEntry.EntryType.ROWDATA)
        .setHeader(CanalEntry.Header.newBuilder().setSchemaName(asked.getString("db")).setTableName(asked.getString("table")))
        .build();
    Set<String> topics =
        MQMessageUtils.messageTopics(new Message(1, List.of(entry)), asked.getString("topic"), rules).keySet();
    // Canal's Kafka producer does this, and takes `partition` if there is no hash.
    return topics.iterator().next().replace('.', '_');
  }

  static int partitionOf(JSONObject asked, String topic) {
    String rules = asked.getString("partition_hash");
    if (rules == null) return asked.getIntValue("partition");
    FlatMessage message = new FlatMessage(1);
    message.setDatabase(asked.getString("db"));
    message.setTable(asked.getString("table"));
    JSONObject row = asked.getJSONObject("row");
    message.setIsDdl(row == null);
    if (row != null) {
      Map<String, String> values = new HashMap<>();
      row.keySet().forEach(name -> values.put(name, row.getString(name)));
      message.setData(List.of(values));
      message.setPkNames(asked.getList("pk", String.class));
    }
    Integer count = MQMessageUtils.parseDynamicTopicPartition(topic, asked.getString("dynamic_topic_partition_num"));
    FlatMessage[] parts = MQMessageUtils.messagePartition(message, count == null ? asked.getInteger("partitions_num") : count,
        rules, asked.getBooleanValue("database_hash", true));
    int partition = 0;
    while (parts[partition] == null) partition++;
    return partition;
  }
}
