import java.io.File;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.zookeeper.MiniZooKeeperCluster;
import org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.zookeeper.server.ZooKeeperServer;

/** HBase 1.x's own test ZooKeeper listens on every interface, and has no setting against it. */
final class LoopbackZooKeeper extends MiniZooKeeperCluster {
  private static final int TICK_MS = 2000;
  private static final int CONNECTION_LIMIT = 1000;

  private final ServerCnxnFactory listener;

  LoopbackZooKeeper(Configuration conf, File folder) throws Exception {
    super(conf);
    System.setProperty("zookeeper.preAllocSize", "100");
    folder.mkdirs();
    ZooKeeperServer server = new ZooKeeperServer(folder, folder, TICK_MS);
    server.setMaxSessionTimeout(180_000);
    listener = ServerCnxnFactory.createFactory(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), CONNECTION_LIMIT);
    listener.startup(server);
  }

  @Override public int getClientPort() {
    return listener.getLocalPort();
  }
}
