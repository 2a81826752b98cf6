import java.sql.Connection;
import java.util.concurrent.FutureTask;

/** An application that goes on writing to one table, about twenty times a second, until told to finish. */
final class Writer {
  private final FutureTask<Long> task;
  private volatile boolean finishing;

  Writer(Connection connection, String name, int rows) throws Exception {
    Churn churn = new Churn(connection, name);
    task = new FutureTask<>(() -> {
      long writes = 0;
      for (; !finishing; writes++) {
        churn.run(1, rows, (writes + 1) * 0x9E3779B97F4A7C15L);
        Thread.sleep(40);
      }
      connection.close();
      return writes;
    });
    new Thread(task).start();
  }

  /** Returns the number of writes, or throws what a failed one threw. */
  long finish() throws Exception {
    finishing = true;
    return task.get();
  }
}
