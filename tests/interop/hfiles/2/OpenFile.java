package org.apache.hadoop.hbase.regionserver;

import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.io.hfile.CacheConfig;

/** A store file under HBase 2. */
final class OpenFile {
  private final HStoreFile file;
  final StoreFileReader reader;

  OpenFile(FileSystem fs, Path path, Configuration conf) throws IOException {
    file = new HStoreFile(fs, path, conf, new CacheConfig(conf), BloomType.ROW, true);
    file.initReader();
    reader = file.getReader();
  }

  static TimeRangeTracker newTimeRange() {
    return TimeRangeTracker.create(TimeRangeTracker.Type.NON_SYNC);
  }

  StoreFileScanner scanner() {
    return reader.getStoreFileScanner(false, true, false, Long.MAX_VALUE, 0, false);
  }

  byte[] firstRow() {
    return reader.getHFileReader().getFirstRowKey().get();
  }

  byte[] lastRow() {
    return reader.getLastRowKey().get();
  }

  byte[] middleRow() throws IOException {
    return CellUtil.cloneRow(reader.midKey().get());
  }

  boolean isMajorCompaction() {
    return file.isMajorCompactionResult();
  }
}
