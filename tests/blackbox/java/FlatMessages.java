import com.alibaba.fastjson2.JSON;
import com.alibaba.fastjson2.JSONWriter;
import com.alibaba.otter.canal.client.CanalConnector;
import com.alibaba.otter.canal.client.CanalConnectors;
import com.alibaba.otter.canal.connector.core.producer.MQMessageUtils;
import com.alibaba.otter.canal.protocol.FlatMessage;
import com.alibaba.otter.canal.protocol.Message;
import java.net.InetSocketAddress;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * Prints a Canal server's entries as the flat messages that Canal's own code makes for Kafka. Arguments: the server's
 * loopback port, and the table whose first message ends the program.
 */
public final class FlatMessages {
  public static void main(String[] arguments) throws Exception {
    InetSocketAddress address = new InetSocketAddress("127.0.0.1", Integer.parseInt(arguments[0]));
    CanalConnector server = CanalConnectors.newSingleConnector(address, "example", "", "");
    server.connect();
    server.subscribe();
    ThreadPoolExecutor threads = (ThreadPoolExecutor) Executors.newFixedThreadPool(1);
    while (true) {
      Message batch = server.get(1000, 100L, TimeUnit.MILLISECONDS);
      if (batch.getId() < 0) continue;
      for (FlatMessage message :
          MQMessageUtils.messageConverter(MQMessageUtils.buildMessageData(batch, threads), batch.getId())) {
        System.out.writeBytes(JSON.toJSONBytes(message, JSONWriter.Feature.WriteNulls));
        System.out.println();
        if (arguments[1].equals(message.getTable())) System.exit(0);
      }
    }
  }
}
