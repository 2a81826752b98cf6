import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.io.compress.Compression;
import org.apache.hadoop.hbase.io.crypto.Encryption;
import org.apache.hadoop.hbase.io.encoding.DataBlockEncoding;
import org.apache.hadoop.hbase.io.hfile.HFile;
import org.apache.hadoop.hbase.io.hfile.HFileContext;
import org.apache.hadoop.hbase.io.hfile.HFileContextBuilder;
import org.apache.hadoop.hbase.io.hfile.HFileScanner;
import org.apache.hadoop.hbase.regionserver.BloomType;
import org.apache.hadoop.hbase.util.ChecksumType;

/** Writes a store file as a flush would, and lists it. */
final class HFiles {
  static List<String> make(FileSystem fs, Recipe recipe) throws Exception {
    List<KeyValue> cells = new ArrayList<>();
    Data data = new Data(recipe);
    for (int n = recipe.number("rows", 200); n > 0; n--) cells.addAll(data.nextRow());
    for (KeyValue cell : cells) {
      if (recipe.has("mvcc")) cell.setSequenceId(recipe.random.nextLong() >>> 24 >>> recipe.random.nextInt(48));
    }
    cells.sort(Api.ORDER);
    Api.writeStoreFile(fs, recipe, context(recipe), BloomType.valueOf(recipe.text("bloom", "NONE")), cells);
    return Corpus.agreed(recipe, cells.stream().map(Listing::line).collect(Collectors.toList()), () -> read(fs, recipe));
  }

  private static HFileContext context(Recipe recipe) {
    Encryption.Context encryption = Encryption.Context.NONE;
    if (recipe.has("encrypted")) {
      encryption = Encryption.newContext(recipe.conf).setCipher(Encryption.getCipher(recipe.conf, "AES")).setKey(Corpus.ZeroKey.KEY);
    }
    return new HFileContextBuilder()
        .withDataBlockEncoding(DataBlockEncoding.valueOf(recipe.text("encoding", "NONE")))
        .withCompression(Compression.Algorithm.valueOf(recipe.text("codec", "NONE")))
        .withChecksumType(ChecksumType.valueOf(recipe.text("checksum", "CRC32C")))
        .withBytesPerCheckSum(recipe.number("chunk", 16384))
        .withBlockSize(recipe.number("block", 4096))
        .withIncludesMvcc(recipe.has("mvcc"))
        .withIncludesTags(recipe.has("tags") || recipe.has("tagslength"))
        .withCompressTags(recipe.has("tagdict"))
        .withEncryptionContext(encryption)
        .withCreateTime(Data.EPOCH)
        .build();
  }

  private static List<String> read(FileSystem fs, Recipe recipe) throws Exception {
    List<String> listing = new ArrayList<>();
    try (HFile.Reader reader = Api.openHFile(fs, recipe)) {
      HFileScanner scanner = Api.scanner(reader, recipe.conf);
      for (boolean more = scanner.seekTo(); more; more = scanner.next()) listing.add(Listing.line(Api.cell(scanner)));
      if (listing.size() != reader.getEntries()) throw new Exception("the trailer counts " + reader.getEntries() + " cells");
    }
    return listing;
  }
}
