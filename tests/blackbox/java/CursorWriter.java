import com.alibaba.otter.canal.common.zookeeper.ZkClientx;
import com.alibaba.otter.canal.meta.ZooKeeperMetaManager;
import com.alibaba.otter.canal.protocol.ClientIdentity;
import com.alibaba.otter.canal.protocol.position.EntryPosition;
import com.alibaba.otter.canal.protocol.position.LogIdentity;
import com.alibaba.otter.canal.protocol.position.LogPosition;
import com.alibaba.otter.canal.protocol.position.PositionRange;
import java.net.InetSocketAddress;

/**
 * Has Canal's own code store a client of the destination `shop` in ZooKeeper, with a cursor and an unacknowledged batch
 * behind it. Arguments: ZOOKEEPER CLIENT_ID FILTER MYSQL_PORT FILE OFFSET MILLIS SERVER_ID.
 */
public final class CursorWriter {
  public static void main(String[] arguments) {
    ZooKeeperMetaManager store = new ZooKeeperMetaManager();
    store.setZkClientx(ZkClientx.getZkClient(arguments[0]));
    store.start();
    ClientIdentity client = new ClientIdentity("shop", Short.parseShort(arguments[1]), arguments[2]);
    store.subscribe(client);
    store.updateCursor(client, position(arguments, 0));
    store.addBatch(client, new PositionRange<>(position(arguments, 100), position(arguments, 200)));
    System.exit(0);
  }

  private static LogPosition position(String[] arguments, long ahead) {
    LogPosition position = new LogPosition();
    position.setIdentity(new LogIdentity(new InetSocketAddress("127.0.0.1", Integer.parseInt(arguments[3])), -1L));
    long offset = Long.parseLong(arguments[5]) + ahead;
    position.setPostion(
        new EntryPosition(arguments[4], offset, Long.valueOf(arguments[6]), Long.valueOf(arguments[7])));
    return position;
  }
}
