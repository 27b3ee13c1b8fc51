import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.io.SerializedString;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.github.shyiko.mysql.binlog.BinaryLogFileReader;
import com.github.shyiko.mysql.binlog.event.DeleteRowsEventData;
import com.github.shyiko.mysql.binlog.event.Event;
import com.github.shyiko.mysql.binlog.event.EventData;
import com.github.shyiko.mysql.binlog.event.TableMapEventData;
import com.github.shyiko.mysql.binlog.event.UpdateRowsEventData;
import com.github.shyiko.mysql.binlog.event.WriteRowsEventData;
import com.github.shyiko.mysql.binlog.event.deserialization.ColumnType;
import com.github.shyiko.mysql.binlog.event.deserialization.EventDeserializer;
import com.github.shyiko.mysql.binlog.event.deserialization.EventDeserializer.CompatibilityMode;
import com.github.shyiko.mysql.binlog.event.deserialization.json.JsonBinary;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.Serializable;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.Map;
import java.util.Scanner;

/** The benchmark's jobs on files done with mysql-binlog-connector-java. benchmarks/contest.py has the protocol. */
public final class ConnectorPeer {
  private static final int BUFFER_BYTES = 256 << 10;
  private static final Map<String, SerializedString[]> COLUMNS = new HashMap<>();

  // Null if the job is only to decode.
  private final JsonGenerator out;
  private TableMapEventData table;
  private long changes;
  private long ids;

  private ConnectorPeer(JsonGenerator out) {
    this.out = out;
  }

  private void read(String path) throws IOException {
    EventDeserializer deserializer = new EventDeserializer();
    deserializer.setCompatibilityMode(
        CompatibilityMode.DATE_AND_TIME_AS_LONG_MICRO, CompatibilityMode.CHAR_AND_BINARY_AS_BYTE_ARRAY);
    var file = new BufferedInputStream(new FileInputStream(path), BUFFER_BYTES);
    try (BinaryLogFileReader reader = new BinaryLogFileReader(file, deserializer)) {
      for (Event event; (event = reader.readEvent()) != null; ) take(event.getData());
    }
  }

  private void take(EventData data) throws IOException {
    if (data instanceof TableMapEventData map) {
      table = map;
    } else if (data instanceof WriteRowsEventData inserts) {
      for (Serializable[] row : inserts.getRows()) take("insert", null, row);
    } else if (data instanceof UpdateRowsEventData updates) {
      for (var images : updates.getRows()) take("update", images.getKey(), images.getValue());
    } else if (data instanceof DeleteRowsEventData deletes) {
      for (Serializable[] row : deletes.getRows()) take("delete", row, null);
    }
  }

  private void take(String operation, Serializable[] before, Serializable[] after) throws IOException {
    changes++;
    ids += ((Number) (after != null ? after : before)[0]).longValue();
    decodeDocuments(before);
    decodeDocuments(after);
    if (out == null) return;
    out.writeStartObject();
    out.writeStringField("op", operation);
    out.writeStringField("db", table.getDatabase());
    out.writeStringField("table", table.getTable());
    write("before", before);
    write("after", after);
    out.writeEndObject();
    out.writeRaw('\n');
  }

  // The connector leaves JSON columns in their binary form.
  private void decodeDocuments(Serializable[] row) throws IOException {
    byte[] types = table.getColumnTypes();
    for (int i = 0; row != null && i < row.length; i++) {
      if (types[i] == (byte) ColumnType.JSON.getCode() && row[i] != null) {
        row[i] = JsonBinary.parseAsString((byte[]) row[i]);
      }
    }
  }

  private void write(String image, Serializable[] row) throws IOException {
    if (row == null) return;
    SerializedString[] names = COLUMNS.get(table.getTable());
    out.writeObjectFieldStart(image);
    for (int i = 0; i < row.length; i++) {
      out.writeFieldName(names[i]);
      if (row[i] == null) {
        out.writeNull();
      } else if (row[i] instanceof byte[] text) {
        out.writeUTF8String(text, 0, text.length);
      } else if (row[i] instanceof String text) {
        out.writeString(text);
      } else if (row[i] instanceof BigDecimal number) {
        out.writeString(number.toPlainString());
      } else if (row[i] instanceof Double number) {
        out.writeNumber(number);
      } else {
        out.writeNumber(((Number) row[i]).longValue());
      }
    }
    out.writeEndObject();
  }

  public static void main(String[] arguments) throws IOException {
    JsonNode task = new ObjectMapper().readTree(new File(arguments[0]));
    for (var table : task.get("columns").properties()) {
      SerializedString[] names = new SerializedString[table.getValue().size()];
      for (int i = 0; i < names.length; i++) names[i] = new SerializedString(table.getValue().get(i).asText());
      COLUMNS.put(table.getKey(), names);
    }
    for (Scanner targets = new Scanner(System.in); targets.hasNextLine(); ) {
      var target = new BufferedOutputStream(new FileOutputStream(targets.nextLine()), BUFFER_BYTES);
      System.out.println("begun");
      JsonGenerator out = new JsonFactory().createGenerator(target).setRootValueSeparator(null);
      ConnectorPeer peer = new ConnectorPeer(task.get("job").asText().equals("decode") ? null : out);
      for (JsonNode path : task.get("files")) peer.read(path.asText());
      out.close();
      System.out.println(peer.changes + " " + peer.ids);
      System.out.println("idle");
    }
  }
}
