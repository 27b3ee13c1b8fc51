import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.functions.util.ListCollector;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.formats.common.TimestampFormat;
import org.apache.flink.formats.json.JsonFormatOptions.MapNullKeyMode;
import org.apache.flink.formats.json.JsonRowDataSerializationSchema;
import org.apache.flink.formats.json.canal.CanalJsonDeserializationSchema;
import org.apache.flink.formats.json.debezium.DebeziumJsonDeserializationSchema;
import org.apache.flink.formats.json.maxwell.MaxwellJsonDeserializationSchema;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;
import org.apache.flink.table.types.utils.TypeConversions;

/**
 * Reads files of messages with Flink's deserializers. The arguments are triples of a reader, a row type and a FILE.
 * FILE.out gets a line for each row that Flink makes, and for each message that it rejects.
 */
@SuppressWarnings({"rawtypes", "unchecked"})
public final class FlinkReaders {
  private static DeserializationSchema<RowData> reader(String name, RowType row) {
    DataType type = TypeConversions.fromLogicalToDataType(row);
    TypeInformation<RowData> info = InternalTypeInfo.of(row);
    List noMetadata = List.of();
    return switch (name) {
      case "canal" -> CanalJsonDeserializationSchema.builder(type, noMetadata, info).build();
      case "maxwell" -> new MaxwellJsonDeserializationSchema(type, noMetadata, info, false, TimestampFormat.SQL);
      default -> new DebeziumJsonDeserializationSchema(
          type, noMetadata, info, name.equals("debezium-schema"), false, TimestampFormat.ISO_8601);
    };
  }

  private static void read(String name, RowType type, String file) throws Exception {
    DeserializationSchema<RowData> reader = reader(name, type);
    reader.open(null);
    JsonRowDataSerializationSchema printer =
        new JsonRowDataSerializationSchema(type, TimestampFormat.SQL, MapNullKeyMode.FAIL, "", true, false);
    printer.open(null);
    try (PrintStream out = new PrintStream(file + ".out", StandardCharsets.UTF_8)) {
      for (String message : Files.readAllLines(Path.of(file))) {
        List<RowData> rows = new ArrayList<>();
        try {
          reader.deserialize(message.getBytes(StandardCharsets.UTF_8), new ListCollector<>(rows));
        } catch (java.io.IOException rejection) {
          System.err.println(file + ": " + rejection.getCause());
          out.println("[\"rejected\"," + message + "]");
        }
        for (RowData row : rows) {
          String fields = new String(printer.serialize(row), StandardCharsets.UTF_8);
          out.println("[\"" + row.getRowKind().shortString() + "\"," + fields + "]");
        }
      }
    }
  }

  public static void main(String[] arguments) throws Exception {
    for (int i = 0; i < arguments.length; i += 3) {
      RowType type = (RowType) LogicalTypeParser.parse(arguments[i + 1], FlinkReaders.class.getClassLoader());
      read(arguments[i], type, arguments[i + 2]);
    }
  }
}
