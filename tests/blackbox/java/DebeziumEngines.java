import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.Header;
import io.debezium.engine.format.Json;
import java.io.FileReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.Properties;

/** Runs one Debezium engine for each properties file FILE, and writes its records as lines to FILE.out. */
public final class DebeziumEngines {
  private static String line(ChangeEvent<String, String> event) {
    ObjectNode record = new ObjectMapper().createObjectNode().put("key", event.key()).put("value", event.value());
    ObjectNode headers = record.putObject("headers");
    for (Header<Object> header : event.headers()) headers.put(header.getKey(), String.valueOf(header.getValue()));
    return record.toString();
  }

  public static void main(String[] files) throws Exception {
    for (String file : files) {
      Properties properties = new Properties();
      properties.load(new FileReader(file));
      PrintStream out = new PrintStream(file + ".out", StandardCharsets.UTF_8);
      new Thread(
              DebeziumEngine.create(Json.class)
                  .using(properties)
                  .using(
                      (succeeded, message, error) -> {
                        System.err.println(message);
                        if (error != null) error.printStackTrace();
                        Runtime.getRuntime().halt(1);
                      })
                  .notifying(event -> out.println(line(event)))
                  .build())
          .start();
    }
  }
}
