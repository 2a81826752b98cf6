import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.InputStreamReader;
import java.sql.DriverManager;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.codec.binary.Hex;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.io.ImmutableBytesWritable;
import org.apache.phoenix.compile.FromCompiler;
import org.apache.phoenix.compile.IndexExpressionCompiler;
import org.apache.phoenix.compile.StatementContext;
import org.apache.phoenix.compile.StatementNormalizer;
import org.apache.phoenix.compile.WhereCompiler;
import org.apache.phoenix.expression.Expression;
import org.apache.phoenix.expression.ExpressionType;
import org.apache.phoenix.expression.KeyValueColumnExpression;
import org.apache.phoenix.expression.function.DefaultValueExpression;
import org.apache.phoenix.index.IndexMaintainer;
import org.apache.phoenix.jdbc.PhoenixConnection;
import org.apache.phoenix.jdbc.PhoenixStatement;
import org.apache.phoenix.parse.ParseNode;
import org.apache.phoenix.parse.SQLParser;
import org.apache.phoenix.schema.ColumnRef;
import org.apache.phoenix.schema.PColumn;
import org.apache.phoenix.schema.PTable;
import org.apache.phoenix.schema.SortOrder;
import org.apache.phoenix.schema.TableRef;
import org.apache.phoenix.schema.tuple.MultiKeyValueTuple;
import org.apache.phoenix.schema.tuple.ValueGetterTuple;
import org.apache.phoenix.schema.types.PBoolean;
import org.apache.phoenix.util.PhoenixRuntime;
import org.apache.phoenix.util.StringUtil;

/**
 * Evaluates expressions as a region server's index maintainer does, without a cluster. Reads lines of a verb, a tab and
 * SQL, and prints tab-separated records for tests/unit/sql_recorded.c.
 *
 * <pre>
 * table   CREATE TABLE NAME ...   table; then per column: column NAME TYPE LENGTH SCALE NULLABLE DESC STORAGE DEFAULT
 * row     UPSERT ...              row VALUE...; a value is hex, - if absent, or ~ if its family's one cell is absent
 * key     an indexed expression   key COLUMN_DEF TYPE,NULLABLE,DESC RESULT...; hex, or ! if Phoenix throws
 * filter  a condition             filter INDEX_WHERE - RESULT...; 1, 0 or !
 * </pre>
 *
 * Expressions that Phoenix rejects are left out.
 */
public final class ExpressionOracle {
  private static final byte[] PREVIOUS_FIELD = {0x7e};

  private final PhoenixConnection connection = DriverManager.getConnection("jdbc:phoenix:none").unwrap(PhoenixConnection.class);
  private final List<List<Cell>> rows = new ArrayList<>();
  private PTable table;
  private IndexMaintainer maintainer;

  private ExpressionOracle() throws Exception {}

  public static void main(String[] args) throws Exception {
    ExpressionOracle oracle = new ExpressionOracle();
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = in.readLine()) != null; ) {
      String[] parts = line.split("\t", 2);
      if (parts[0].equals("table")) oracle.create(parts[1]);
      else if (parts[0].equals("row")) oracle.upsert(parts[1]);
      else oracle.evaluate(parts[0].equals("filter"), parts[1]);
    }
    System.out.flush();
    Runtime.getRuntime().halt(0);
  }

  private void create(String sql) throws Exception {
    String name = sql.split(" ")[2];
    connection.createStatement().execute(sql);
    connection.createStatement().execute("CREATE INDEX " + name + "_I ON " + name + " (ID) ASYNC");
    table = PhoenixRuntime.getTable(connection, name);
    maintainer = table.getIndexes().get(0).getIndexMaintainer(table, connection);
    rows.clear();
    System.out.println("table");
    for (PColumn column : table.getColumns()) {
      String storage = column.getFamilyName() == null ? "key" : table.getImmutableStorageScheme().ordinal() == 0 ? "cell" : "single";
      System.out.println(String.join("\t", "column", column.getName().getString(), "" + column.getDataType().getSqlType(),
          orUnset(column.getMaxLength()), orUnset(column.getScale()), flag(column.isNullable()),
          flag(column.getSortOrder() == SortOrder.DESC), storage, column.getExpressionStr() == null ? "" : column.getExpressionStr()));
    }
  }

  private void upsert(String sql) throws Exception {
    connection.createStatement().execute(sql);
    List<Cell> cells = new ArrayList<>(PhoenixRuntime.getUncommittedDataIterator(connection).next().getSecond());
    connection.rollback();
    rows.add(cells);
    StringBuilder line = new StringBuilder("row");
    MultiKeyValueTuple tuple = new MultiKeyValueTuple(cells);
    for (PColumn column : table.getColumns()) {
      Expression stored = new ColumnRef(new TableRef(table), column.getPosition()).newColumnExpression();
      if (stored instanceof DefaultValueExpression) stored = stored.getChildren().get(0);
      ImmutableBytesWritable value = new ImmutableBytesWritable(new byte[0]);
      line.append('\t').append(stored.evaluate(tuple, value) ? hex(value) : hasCell(tuple, (KeyValueColumnExpression) stored) ? "-" : "~");
    }
    System.out.println(line);
  }

  private static boolean hasCell(MultiKeyValueTuple tuple, KeyValueColumnExpression column) {
    return column.getClass() == KeyValueColumnExpression.class || tuple.getValue(column.getColumnFamily(), column.getColumnQualifier()) != null;
  }

  private void evaluate(boolean filter, String sql) {
    StringBuilder line = new StringBuilder(filter ? "filter\t" : "key\t");
    Expression expression;
    try {
      StatementContext context = new StatementContext(new PhoenixStatement(connection), FromCompiler.getResolver(new TableRef(table)));
      ParseNode parsed = SQLParser.parseCondition(sql);
      StringBuilder printed = new StringBuilder();
      StatementNormalizer.normalize(parsed, context.getResolver()).toSQL(context.getResolver(), printed);
      String stored = filter ? parsed.toString() : StringUtil.escapeBackslash(printed.toString());
      ParseNode reparsed = SQLParser.parseCondition(stored);
      expression = shipped(filter ? condition(reparsed, context) : reparsed.accept(new IndexExpressionCompiler(context)));
      if (stored.contains("\n") || (filter && expression.getDataType() != PBoolean.INSTANCE)) return;
      line.append(stored).append('\t').append(filter ? "-" : String.join(",", "" + expression.getDataType().getSqlType(),
          flag(expression.isNullable()), flag(expression.getSortOrder() == SortOrder.DESC)));
    } catch (Exception rejected) {
      return;
    }
    for (List<Cell> cells : rows) line.append('\t').append(result(filter, expression, cells));
    System.out.println(line);
  }

  /** Partial indexes came with 5.2, and this class also compiles against 4.14. */
  private static Expression condition(ParseNode parsed, StatementContext context) throws Exception {
    return (Expression) WhereCompiler.class.getMethod("transformDNF", ParseNode.class, StatementContext.class)
        .invoke(null, StatementNormalizer.normalize(parsed, context.getResolver()), context);
  }

  /** What reaches the server, which is less than the client knows. */
  private static Expression shipped(Expression expression) throws Exception {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    expression.write(new DataOutputStream(bytes));
    Expression copy = ExpressionType.valueOf(expression).newInstance();
    copy.readFields(new DataInputStream(new ByteArrayInputStream(bytes.toByteArray())));
    return copy;
  }

  /** Each row gets a fresh copy, as AND and OR remember a NULL from earlier rows. */
  private String result(boolean filter, Expression expression, List<Cell> cells) {
    ImmutableBytesWritable value = new ImmutableBytesWritable(PREVIOUS_FIELD.clone());
    try {
      if (filter) return flag(shipped(expression).evaluate(new MultiKeyValueTuple(cells), value) && Boolean.TRUE.equals(PBoolean.INSTANCE.toObject(value)));
      shipped(expression).evaluate(new ValueGetterTuple(maintainer.createGetterFromKeyValues(CellUtil.cloneRow(cells.get(0)), cells), 1), value);
      return hex(value);
    } catch (Exception thrown) {
      return "!";
    }
  }

  private static String hex(ImmutableBytesWritable value) {
    return Hex.encodeHexString(value.copyBytes());
  }

  private static String flag(boolean value) {
    return value ? "1" : "0";
  }

  private static String orUnset(Integer number) {
    return number == null ? "-1" : number.toString();
  }
}
