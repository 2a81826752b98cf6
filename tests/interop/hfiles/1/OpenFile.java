package org.apache.hadoop.hbase.regionserver;

import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.io.hfile.CacheConfig;

/** A store file under HBase 1. */
final class OpenFile {
  private final StoreFile file;
  final StoreFile.Reader reader;

  OpenFile(FileSystem fs, Path path, Configuration conf) throws IOException {
    file = new StoreFile(fs, path, conf, new CacheConfig(conf), BloomType.ROW);
    reader = file.createReader();
  }

  static TimeRangeTracker newTimeRange() {
    return new TimeRangeTracker();
  }

  StoreFileScanner scanner() {
    return reader.getStoreFileScanner(false, true, false, Long.MAX_VALUE, 0, false);
  }

  byte[] firstRow() {
    return reader.getHFileReader().getFirstRowKey();
  }

  byte[] lastRow() {
    return reader.getLastRowKey();
  }

  byte[] middleRow() throws IOException {
    return CellUtil.cloneRow(KeyValue.createKeyValueFromKey(reader.midkey()));
  }

  boolean isMajorCompaction() {
    return file.isMajorCompaction();
  }
}
