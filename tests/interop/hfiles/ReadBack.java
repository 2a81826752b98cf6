package org.apache.hadoop.hbase.regionserver;

import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import org.apache.commons.codec.binary.Hex;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.KeyValueUtil;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.io.hfile.HFilePrettyPrinter;
import org.apache.hadoop.hbase.util.Bytes;

/** ReadBack FILE...: opens each as a region server does, and compares what it finds with FILE.cells. */
public final class ReadBack {
  public static void main(String[] files) throws Exception {
    Configuration conf = HBaseConfiguration.create();
    conf.setFloat("hfile.block.cache.size", 0);
    conf.set("hbase.rootdir", Paths.get("").toAbsolutePath().toUri().toString()); // HBase 1 prints no file outside it
    FileSystem fs = FileSystem.getLocal(conf).getRawFileSystem();
    for (String name : files) {
      System.out.println("# " + name);
      // HBase takes only hexadecimal names for store files.
      java.nio.file.Path copy = Files.copy(Paths.get(name), Files.createTempDirectory(Paths.get("."), "store").resolve("abc0"));
      OpenFile file = new OpenFile(fs, new Path(copy.toAbsolutePath().toString()), conf);
      List<KeyValue> cells = new ArrayList<>();
      List<String> lines = new ArrayList<>();
      StoreFileScanner scanner = file.scanner();
      scanner.seek(KeyValue.LOWESTKEY);
      for (Cell cell; (cell = scanner.next()) != null; ) {
        cells.add(KeyValueUtil.copyToNewKeyValue(cell));
        lines.add(line(cell));
      }
      require(lines.equals(Files.readAllLines(Paths.get(name + ".cells"), StandardCharsets.UTF_8)), "other cells");
      require(cells.size() == file.reader.getEntries(), "a wrong count");
      if (cells.isEmpty()) continue;
      checkMetadata(file, cells);
      checkSeeks(file, cells);
      checkBloomFilters(file, cells, name.matches(".*-NONE-\\d+"));
      require(new HFilePrettyPrinter(conf).run(new String[] {"-k", "-a", "-m", "-f", "file:" + name}) == 0, "a printer's error");
    }
    System.exit(0);
  }

  private static void checkMetadata(OpenFile file, List<KeyValue> cells) throws Exception {
    require(Bytes.equals(file.firstRow(), CellUtil.cloneRow(cells.get(0))), "a wrong first row");
    require(Bytes.equals(file.lastRow(), CellUtil.cloneRow(cells.get(cells.size() - 1))), "a wrong last row");
    TimeRangeTracker times = OpenFile.newTimeRange();
    cells.forEach(times::includeTimestamp);
    require(file.reader.timeRange.getMin() == times.getMin() && file.reader.timeRange.getMax() == times.getMax(), "a wrong time range");
    require(file.reader.getDeleteFamilyCnt() == cells.stream().filter(ReadBack::deletesFamily).count(), "a wrong delete count");
    require(Bytes.compareTo(file.middleRow(), file.firstRow()) >= 0 && Bytes.compareTo(file.middleRow(), file.lastRow()) <= 0, "a wrong middle");
    require(!file.isMajorCompaction(), "a major compaction");
  }

  private static void checkSeeks(OpenFile file, List<KeyValue> cells) throws Exception {
    StoreFileScanner scanner = file.scanner();
    for (int i = cells.size() - 1; i >= 0; i--) {
      KeyValue cell = cells.get(i);
      if (i > 0 && Bytes.equals(cell.getKey(), cells.get(i - 1).getKey())) continue;
      require(scanner.seek(cell) && line(scanner.peek()).equals(line(cell)), "a seek that misses its cell");
      if (i > 0 && CellUtil.matchingRow(cell, cells.get(i - 1))) continue;
      require(scanner.seek(KeyValueUtil.createFirstOnRow(CellUtil.cloneRow(cell))) && line(scanner.peek()).equals(line(cell)), "a seek that misses its row");
    }
  }

  /** A filter that HBase cannot load passes everything, so rows that are absent must be turned away too. */
  private static void checkBloomFilters(OpenFile file, List<KeyValue> cells, boolean withoutFilter) throws Exception {
    int passed = 0;
    for (KeyValue cell : cells) {
      byte[] row = CellUtil.cloneRow(cell);
      require(withoutFilter || passes(file, row, cell), "a bloom filter that hides a cell");
      require(!deletesFamily(cell) || file.reader.passesDeleteFamilyBloomFilter(row, 0, row.length), "a bloom filter that hides a delete");
      row[Math.min(row.length - 1, 2)] = '?';
      if (!withoutFilter && passes(file, row, cell)) passed++;
    }
    require(cells.size() < 100 || passed < cells.size() / 4, "a bloom filter that passes absent rows");
  }

  private static boolean passes(OpenFile file, byte[] row, Cell cell) {
    SortedSet<byte[]> columns = new TreeSet<>(Bytes.BYTES_COMPARATOR);
    columns.add(CellUtil.cloneQualifier(cell));
    return file.reader.passesBloomFilter(new Scan(new Get(row)), columns);
  }

  private static boolean deletesFamily(Cell cell) {
    return cell.getTypeByte() == KeyValue.Type.DeleteFamily.getCode() || cell.getTypeByte() == KeyValue.Type.DeleteFamilyVersion.getCode();
  }

  private static String line(Cell cell) {
    return String.join("\t", Hex.encodeHexString(CellUtil.cloneRow(cell)), Bytes.toString(CellUtil.cloneFamily(cell)),
        Hex.encodeHexString(CellUtil.cloneQualifier(cell)), Long.toString(cell.getTimestamp()),
        KeyValue.Type.codeToType(cell.getTypeByte()).name(), Hex.encodeHexString(CellUtil.cloneValue(cell)));
  }

  private static void require(boolean holds, String fault) {
    if (!holds) throw new AssertionError("HBase finds " + fault);
  }
}
