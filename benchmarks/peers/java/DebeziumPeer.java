import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.format.JsonByteArray;
import java.io.BufferedOutputStream;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Properties;
import java.util.Scanner;
import java.util.concurrent.CountDownLatch;

/** The benchmark's jobs on a server done with Debezium's engine. benchmarks/contest.py has the protocol. */
public final class DebeziumPeer implements DebeziumEngine.ChangeConsumer<ChangeEvent<byte[], byte[]>> {
  private final OutputStream out;
  private final long wanted;
  private final CountDownLatch done = new CountDownLatch(1);
  private long changes;

  private DebeziumPeer(OutputStream out, long wanted) {
    this.out = out;
    this.wanted = wanted;
  }

  @Override
  public void handleBatch(
      List<ChangeEvent<byte[], byte[]>> events, DebeziumEngine.RecordCommitter<ChangeEvent<byte[], byte[]>> committer)
      throws InterruptedException {
    if (events.isEmpty()) return;
    // The engine takes seconds to start, which are not held against it.
    if (changes == 0) System.out.println("begun");
    try {
      for (var event : events) {
        out.write(event.value());
        out.write('\n');
      }
      out.flush();
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
    committer.markProcessed(events.get(events.size() - 1));
    committer.markBatchFinished();
    changes += events.size();
    if (changes >= wanted) done.countDown();
  }

  private static Properties settings(JsonNode task) {
    Properties settings = new Properties();
    task.get("debezium").properties().forEach(each -> settings.put(each.getKey(), each.getValue().asText()));
    return settings;
  }

  private static void endOnFailure(boolean succeeded, String message, Throwable error) {
    if (succeeded) return;
    System.err.println(message);
    if (error != null) error.printStackTrace();
    Runtime.getRuntime().halt(1);
  }

  public static void main(String[] arguments) throws IOException, InterruptedException {
    JsonNode task = new ObjectMapper().readTree(new File(arguments[0]));
    for (Scanner targets = new Scanner(System.in); targets.hasNextLine(); ) {
      var out = new BufferedOutputStream(new FileOutputStream(targets.nextLine()), 256 << 10);
      DebeziumPeer peer = new DebeziumPeer(out, task.get("changes").asLong());
      var engine =
          DebeziumEngine.create(JsonByteArray.class)
              .using(settings(task))
              .using(DebeziumPeer::endOnFailure)
              .notifying(peer)
              .build();
      Thread thread = new Thread(engine);
      thread.start();
      peer.done.await();
      out.close();
      System.out.println(peer.changes);
      engine.close();
      thread.join();
      System.out.println("idle");
    }
  }
}
