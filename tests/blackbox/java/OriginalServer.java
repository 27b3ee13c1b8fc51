import com.alibaba.otter.canal.common.zookeeper.ZkClientx;
import com.alibaba.otter.canal.common.zookeeper.ZookeeperPathUtils;
import com.alibaba.otter.canal.common.zookeeper.running.ServerRunningData;
import com.alibaba.otter.canal.common.zookeeper.running.ServerRunningMonitor;
import com.alibaba.otter.canal.common.zookeeper.running.ServerRunningMonitors;
import com.alibaba.otter.canal.instance.manager.CanalInstanceWithManager;
import com.alibaba.otter.canal.instance.manager.model.Canal;
import com.alibaba.otter.canal.instance.manager.model.CanalParameter;
import com.alibaba.otter.canal.meta.FileMixedMetaManager;
import com.alibaba.otter.canal.protocol.ClientIdentity;
import com.alibaba.otter.canal.server.embedded.CanalServerWithEmbedded;
import com.alibaba.otter.canal.server.netty.CanalServerWithNetty;
import java.lang.reflect.Field;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TimeZone;

/**
 * Canal's own server with the destination `example`, put together from its libraries. It listens on one loopback port.
 * Arguments: that port, MySQL's port, user and password, the first binlog file, the GTIDs before it or nothing, and
 * the time zone. With -Dmeta.dir=DIR it keeps its cursors in DIR/example/meta.dat. With -Dzookeeper=SERVERS it
 * keeps them there, as default-instance.xml has it, and registers there for cluster clients.
 */
public final class OriginalServer {
  public static void main(String[] arguments) throws Exception {
    TimeZone.setDefault(TimeZone.getTimeZone(arguments[6]));
    CanalParameter settings = new CanalParameter();
    settings.setMetaMode(CanalParameter.MetaMode.MEMORY);
    if (System.getProperty("meta.dir") != null) {
      settings.setMetaMode(CanalParameter.MetaMode.LOCAL_FILE);
      settings.setDataDir(System.getProperty("meta.dir"));
      settings.setMetaFileFlushPeriod(20);
    }
    String zookeeper = System.getProperty("zookeeper");
    if (zookeeper != null) {
      settings.setMetaMode(CanalParameter.MetaMode.MIXED);
      settings.setZkClusters(List.of(zookeeper));
    }
    settings.setHaMode(CanalParameter.HAMode.HEARTBEAT);
    settings.setIndexMode(CanalParameter.IndexMode.MEMORY);
    settings.setStorageMode(CanalParameter.StorageMode.MEMORY);
    settings.setStorageBatchMode(CanalParameter.BatchMode.MEMSIZE);
    settings.setMemoryStorageBufferSize(16384);
    settings.setMemoryStorageBufferMemUnit(1024);
    settings.setSourcingType(CanalParameter.SourcingType.MYSQL);
    settings.setDbAddresses(List.of(new InetSocketAddress("127.0.0.1", Integer.parseInt(arguments[1]))));
    settings.setDbUsername(arguments[2]);
    settings.setDbPassword(arguments[3]);
    settings.setPositions(
        List.of("{\"journalName\":\"" + arguments[4] + "\",\"position\":4,\"gtid\":\"" + arguments[5] + "\"}"));
    settings.setGtidEnable(!arguments[5].isEmpty());
    settings.setParallel(true);
    settings.setSlaveId(4711L);
    settings.setConnectionCharset("UTF-8");
    settings.setDetectingEnable(false);
    Canal canal = new Canal();
    canal.setId(1L);
    canal.setName("example");
    canal.setCanalParameter(settings);

    CanalServerWithEmbedded embedded = CanalServerWithEmbedded.instance();
    embedded.setCanalInstanceGenerator(destination -> new CanalInstanceWithManager(canal, ".*\\..*"));
    CanalServerWithNetty server = CanalServerWithNetty.instance();
    server.setIp("127.0.0.1");
    server.setPort(Integer.parseInt(arguments[0]));
    server.start();
    embedded.start("example");
    if (zookeeper != null) register(ZkClientx.getZkClient(zookeeper), "127.0.0.1:" + arguments[0]);
    System.out.println("started");
    if (embedded.getCanalInstances().get("example").getMetaManager() instanceof FileMixedMetaManager cursors) {
      keepStoring(cursors);
    }
    Thread.currentThread().join();
  }

  private static void register(ZkClientx zookeeper, String address) {
    zookeeper.createPersistent(ZookeeperPathUtils.getDestinationClusterRoot("example"), true);
    zookeeper.createEphemeral(ZookeeperPathUtils.getDestinationClusterNode("example", address));
    ServerRunningMonitor monitor = new ServerRunningMonitor(new ServerRunningData(address));
    monitor.setDestination("example");
    monitor.setZkClient(zookeeper);
    monitor.start();
    ServerRunningMonitors.setRunningMonitors(new HashMap<>(Map.of("example", monitor)));
    Runtime.getRuntime().addShutdownHook(new Thread(zookeeper::close));
  }

  // Canal leaves a cursor unwritten if it moves just while the file is being written.
  @SuppressWarnings("unchecked")
  private static void keepStoring(FileMixedMetaManager cursors) throws Exception {
    Field due = FileMixedMetaManager.class.getDeclaredField("updateCursorTasks");
    due.setAccessible(true);
    while (true) {
      Thread.sleep(200);
      for (ClientIdentity client : List.copyOf(cursors.listAllSubscribeInfo("example"))) {
        if (cursors.getCursor(client) != null) ((Set<ClientIdentity>) due.get(cursors)).add(client);
      }
    }
  }
}
