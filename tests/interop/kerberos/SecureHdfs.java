import java.io.File;
import java.io.PrintStream;
import java.nio.file.Files;
import java.util.Properties;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.hdfs.MiniDFSNNTopology;
import org.apache.hadoop.minikdc.MiniKdc;
import org.apache.hadoop.security.UserGroupInformation;

/**
 * SecureHdfs FOLDER: serves it as /hbase from a highly available HDFS under Kerberos, whose first
 * name node is the standby. Prints both HTTP addresses, and ends with its input. Leaves the files
 * keytab and kdc/krb5.conf.
 */
public final class SecureHdfs {
  private static Configuration configure(String keytab, String realm) {
    Configuration conf = new HdfsConfiguration();
    conf.set("hadoop.security.authentication", "kerberos");
    for (String role : new String[] {"namenode", "datanode"}) {
      conf.set("dfs." + role + ".kerberos.principal", "hdfs/localhost@" + realm);
      conf.set("dfs." + role + ".keytab.file", keytab);
    }
    conf.set("dfs.web.authentication.kerberos.principal", "HTTP/localhost@" + realm);
    conf.set("dfs.web.authentication.kerberos.keytab", keytab);
    conf.setBoolean("dfs.block.access.token.enable", true);
    conf.setBoolean("ignore.secure.ports.for.testing", true);
    conf.setInt("dfs.ls.limit", 3);
    conf.set("dfs.nameservices", "minidfs-ns");
    conf.set(
        "dfs.client.failover.proxy.provider.minidfs-ns",
        "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider");
    conf.set(MiniDFSCluster.HDFS_MINIDFS_BASEDIR, new File("hdfs").getAbsolutePath());
    return conf;
  }

  public static void main(String[] arguments) throws Exception {
    PrintStream addresses = System.out;
    System.setOut(System.err); // Hadoop prints too
    File folder = new File("kdc").getAbsoluteFile();
    File keytab = new File("keytab").getAbsoluteFile();
    Properties settings = MiniKdc.createConf();
    settings.setProperty(MiniKdc.KDC_BIND_ADDRESS, "127.0.0.1");
    MiniKdc kdc = new MiniKdc(settings, folder);
    kdc.start();
    kdc.createPrincipal(keytab, "hdfs/localhost", "HTTP/localhost");
    Files.copy(kdc.getKrb5conf().toPath(), new File(folder, "krb5.conf").toPath());

    Configuration conf = configure(keytab.getPath(), kdc.getRealm());
    UserGroupInformation.setConfiguration(conf);
    MiniDFSCluster cluster =
        new MiniDFSCluster.Builder(conf).nnTopology(MiniDFSNNTopology.simpleHATopology()).build();
    cluster.transitionToActive(1);
    cluster.getFileSystem(1).copyFromLocalFile(new Path(arguments[0]), new Path("/hbase"));
    addresses.printf(
        "localhost:%d localhost:%d%n",
        cluster.getNameNode(0).getHttpAddress().getPort(),
        cluster.getNameNode(1).getHttpAddress().getPort());
    System.in.readAllBytes();
    Runtime.getRuntime().halt(0);
  }
}
