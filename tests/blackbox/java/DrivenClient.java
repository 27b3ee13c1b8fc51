import com.alibaba.otter.canal.client.CanalConnector;
import com.alibaba.otter.canal.client.impl.ClusterCanalConnector;
import com.alibaba.otter.canal.client.impl.SimpleCanalConnector;
import com.alibaba.otter.canal.client.impl.SimpleNodeAccessStrategy;
import com.alibaba.otter.canal.protocol.CanalEntry;
import com.alibaba.otter.canal.protocol.Message;
import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.InvalidProtocolBufferException;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.concurrent.TimeUnit;

/** Canal's client, driven by a line of tab-separated words for each call. It answers each with a line of JSON. */
public final class DrivenClient {
  private CanalConnector connector;

  public static void main(String[] arguments) throws Exception {
    DrivenClient client = new DrivenClient();
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = input.readLine()) != null; ) {
      try {
        System.out.println("{\"result\":" + client.call(line.split("\t", -1)) + "}");
      } catch (RuntimeException error) {
        System.out.println("{\"error\":" + json(error + ", " + error.getCause()) + "}");
      }
    }
    System.exit(0);
  }

  private String call(String[] words) throws InvalidProtocolBufferException {
    switch (words[0]) {
      case "connect" -> connect(words[1], Integer.parseInt(words[2]), words[3], words[4], words[5]);
      case "disconnect" -> connector.disconnect();
      case "subscribe" -> connector.subscribe(words[1]);
      case "unsubscribe" -> connector.unsubscribe();
      case "ack" -> connector.ack(Long.parseLong(words[1]));
      case "rollback" -> {
        if (words.length == 1) connector.rollback();
        else connector.rollback(Long.parseLong(words[1]));
      }
      case "get" -> {
        int size = Integer.parseInt(words[1]);
        if (words.length == 2) return batch(connector.getWithoutAck(size));
        return batch(connector.getWithoutAck(size, Long.parseLong(words[2]), TimeUnit.valueOf(words[3])));
      }
      case "drain" -> {
        return drain(Integer.parseInt(words[1]), Long.parseLong(words[2]), words[3].equals("rows"));
      }
      default -> throw new IllegalArgumentException(words[0]);
    }
    return "null";
  }

  private void connect(String kind, int port, String destination, String user, String password) {
    InetSocketAddress address = new InetSocketAddress("127.0.0.1", port);
    if (kind.equals("cluster")) {
      ClusterCanalConnector cluster =
          new ClusterCanalConnector(user, password, destination, new SimpleNodeAccessStrategy(List.of(address)));
      cluster.setRetryInterval(200);
      cluster.setRetryTimes(100);
      connector = cluster;
    } else {
      SimpleCanalConnector simple = new SimpleCanalConnector(address, user, password, destination);
      simple.setLazyParseEntry(kind.equals("lazy"));
      connector = simple;
    }
    connector.connect();
  }

  /** Fetches and acknowledges at least that many changes, and gives their count. */
  private String drain(int size, long changes, boolean parsesRows) throws InvalidProtocolBufferException {
    long count = 0;
    while (count < changes) {
      Message message = connector.getWithoutAck(size, 20L, TimeUnit.MILLISECONDS);
      if (message.getId() == -1) continue;
      for (CanalEntry.Entry entry : message.getEntries()) {
        if (entry.getEntryType() != CanalEntry.EntryType.ROWDATA) continue;
        count +=
            parsesRows ? CanalEntry.RowChange.parseFrom(entry.getStoreValue()).getRowDatasCount() : rowsCount(entry);
      }
      for (ByteString raw : message.getRawEntries()) {
        var input = raw.newCodedInput();
        input.enableAliasing(true);
        count += rowsCount(CanalEntry.Entry.PARSER.parseFrom(input));
      }
      connector.ack(message.getId());
    }
    return Long.toString(count);
  }

  private static long rowsCount(CanalEntry.Entry entry) {
    for (CanalEntry.Pair pair : entry.getHeader().getPropsList()) {
      if (pair.getKey().equals("rowsCount")) return Long.parseLong(pair.getValue());
    }
    return 0;
  }

  private static String batch(Message message) throws InvalidProtocolBufferException {
    List<String> entries = new ArrayList<>();
    for (CanalEntry.Entry entry : message.getEntries()) {
      Object value =
          switch (entry.getEntryType()) {
            case TRANSACTIONBEGIN -> CanalEntry.TransactionBegin.parseFrom(entry.getStoreValue());
            case TRANSACTIONEND -> CanalEntry.TransactionEnd.parseFrom(entry.getStoreValue());
            default -> CanalEntry.RowChange.parseFrom(entry.getStoreValue());
          };
      entries.add(
          "{\"type\":\"" + entry.getEntryType() + "\",\"header\":" + json(entry.getHeader()) + ",\"value\":"
              + json(value) + "}");
    }
    return "{\"id\":" + message.getId() + ",\"entries\":[" + String.join(",", entries) + "]}";
  }

  /** A message has all its fields, as its getters give them. */
  private static String json(Object value) {
    if (value instanceof Number || value instanceof Boolean) return value.toString();
    if (value instanceof com.google.protobuf.Message message) {
      StringJoiner fields = new StringJoiner(",", "{", "}");
      for (FieldDescriptor field : message.getDescriptorForType().getFields()) {
        fields.add(json(field.getName()) + ":" + json(message.getField(field)));
      }
      return fields.toString();
    }
    if (value instanceof List<?> list) {
      StringJoiner items = new StringJoiner(",", "[", "]");
      for (Object item : list) items.add(json(item));
      return items.toString();
    }
    StringBuilder text = new StringBuilder("\"");
    for (char letter : value.toString().toCharArray()) {
      if (letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\') text.append(letter);
      else text.append("\\u").append(Integer.toHexString(0x10000 | letter).substring(1));
    }
    return text.append('"').toString();
  }
}
