import com.alibaba.fastjson2.JSON;
import com.alibaba.fastjson2.JSONWriter;
import com.alibaba.otter.canal.client.CanalConnectors;
import com.alibaba.otter.canal.client.impl.ClusterCanalConnector;
import com.alibaba.otter.canal.client.impl.SimpleCanalConnector;
import com.alibaba.otter.canal.protocol.CanalEntry;
import com.alibaba.otter.canal.protocol.Message;
import com.google.protobuf.InvalidProtocolBufferException;
import java.lang.reflect.Field;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * Canal's cluster client, which finds its server in ZooKeeper. It prints a line of JSON for each batch, and one before
 * each ack. Arguments: ZOOKEEPER DESTINATION RETRY_MS TIMEOUT_MS.
 */
public final class ClusterClient {
  private static final int BATCH_KIB = 128;
  private static Object lastSocket;
  // No two runs of the program share a number.
  private static long connection = System.currentTimeMillis() * 1000;

  public static void main(String[] arguments) throws Exception {
    var connector = (ClusterCanalConnector) CanalConnectors.newClusterConnector(arguments[0], arguments[1], "", "");
    connector.setRetryInterval(Integer.parseInt(arguments[2]));
    connector.setSoTimeout(Integer.parseInt(arguments[3]));
    // The connector gives up after three tries, so its users call it in a loop.
    while (true) {
      try {
        connector.connect();
        connector.subscribe();
        consume(connector);
      } catch (RuntimeException error) {
        System.err.println(Instant.now() + " starting over after " + error);
      }
      try {
        connector.disconnect();
      } catch (RuntimeException error) {
        System.err.println(Instant.now() + " could not disconnect: " + error);
      }
    }
  }

  private static void consume(ClusterCanalConnector connector) throws Exception {
    while (true) {
      Message batch = connector.getWithoutAck(BATCH_KIB, 50L, TimeUnit.MILLISECONDS);
      if (batch.getId() == -1) continue;
      print(Map.of("batch", batch.getId(), "connection", connectionOf(connector), "changes", changesOf(batch)));
      print(Map.of("ack", batch.getId()));
      connector.ack(batch.getId());
    }
  }

  /** The connector reconnects inside its calls, which shows only in its socket. */
  private static long connectionOf(ClusterCanalConnector connector) throws ReflectiveOperationException {
    Field channel = SimpleCanalConnector.class.getDeclaredField("channel");
    channel.setAccessible(true);
    Object socket = channel.get(connector.getCurrentConnector());
    if (socket != lastSocket) connection++;
    lastSocket = socket;
    return connection;
  }

  private static List<Object> changesOf(Message batch) throws InvalidProtocolBufferException {
    List<Object> changes = new ArrayList<>();
    for (CanalEntry.Entry entry : batch.getEntries()) {
      if (entry.getEntryType() != CanalEntry.EntryType.ROWDATA) continue;
      CanalEntry.RowChange rows = CanalEntry.RowChange.parseFrom(entry.getStoreValue());
      String db = entry.getHeader().getSchemaName();
      String table = entry.getHeader().getTableName();
      if (rows.getIsDdl()) changes.add(Map.of("db", db, "table", table, "op", "ddl", "sql", rows.getSql()));
      for (CanalEntry.RowData row : rows.getRowDatasList()) {
        changes.add(Map.of("db", db, "table", table, "op", rows.getEventType().name().toLowerCase(),
            "before", imageOf(row.getBeforeColumnsList()), "after", imageOf(row.getAfterColumnsList())));
      }
    }
    return changes;
  }

  private static Map<String, String> imageOf(List<CanalEntry.Column> columns) {
    Map<String, String> image = new LinkedHashMap<>();
    columns.forEach(column -> image.put(column.getName(), column.getIsNull() ? null : column.getValue()));
    return image;
  }

  private static void print(Object line) {
    System.out.println(JSON.toJSONString(line, JSONWriter.Feature.WriteMapNullValue));
  }
}
