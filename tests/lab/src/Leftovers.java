import java.sql.Connection;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.HBaseTestingUtility;
import org.apache.hadoop.hbase.TableName;

/** {@code !call Leftovers TABLE...}: fails if there is a snapshot, a staging folder, or a table whose compactions are paused. */
public final class Leftovers {
  public static void run(HBaseTestingUtility util, Connection connection, String[] tables) throws Exception {
    if (!util.getHBaseAdmin().listSnapshots().isEmpty()) throw new IllegalStateException("a snapshot is left");
    if (util.getTestFileSystem().globStatus(new Path("/tmp/rekindle-*")).length > 0) throw new IllegalStateException("staged files are left");
    for (String table : tables) {
      if (!util.getHBaseAdmin().getTableDescriptor(TableName.valueOf(table)).isCompactionEnabled()) {
        throw new IllegalStateException("compactions of " + table + " are paused");
      }
    }
  }
}
