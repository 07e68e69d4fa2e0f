package dev.lanestep.weights;

import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.lanestep.LoadReport;
import dev.lanestep.Weights;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ShardsTest {
  private final Held a = Held.floats("a", 2);
  private final Held b = Held.floats("b", 2);
  @TempDir private Path outside;
  private Path folder;
  private Path index;

  @BeforeEach
  void writeShards() throws IOException {
    folder = Files.createDirectory(outside.resolve("model"));
    index = folder.resolve("model.safetensors.index.json");
    new TensorFile().counting("a", 1, 2).counting("b", 9, 2).write(folder.resolve("one"));
    new TensorFile().counting("b", 3, 2).counting("unlisted", 0, 1).write(folder.resolve("two"));
    Files.copy(folder.resolve("two"), outside.resolve("two"));
  }

  @Test
  void theIndexDecidesAndOnlyShardsInUseMustBeThere() throws IOException {
    Files.writeString(index, listing("two"));
    assertThat(assertLoads().unused()).containsExactlyInAnyOrder("c", "unlisted");
  }

  @Test
  void asEditorsSaveIt() throws IOException {
    Files.writeString(index, "\ufeff" + listing("./two").replace(",", ",\r\n\t"));
    assertLoads();
    Files.writeString(index, listing("two"), UTF_16);
    assertLoads();
  }

  @Test
  void aShardOutsideTheFolder() throws IOException {
    for (String name : List.of("../two", "x/../../two", outside.resolve("two").toString())) {
      assertRefused(listing(name), "outside its folder");
    }
    Files.createSymbolicLink(folder.resolve("link"), outside.resolve("two"));
    assertRefused(listing("link"), "shard \"link\"", "outside the index's folder");
    Files.createSymbolicLink(folder.resolve("up"), outside);
    assertRefused(listing("up/two"), "outside the index's folder");
  }

  @Test
  void aDownloadCacheOfLinks() throws IOException {
    Files.writeString(index, listing("two"));
    Path snapshot = Files.createDirectory(outside.resolve("snapshot"));
    for (String name : List.of("one", "two", index.getFileName().toString())) {
      Path blob = Files.move(folder.resolve(name), folder.resolve("blob" + name.hashCode()));
      index = Files.createSymbolicLink(snapshot.resolve(name), snapshot.relativize(blob));
    }
    assertLoads();
  }

  @Test
  void aShardThatIsMissingOrWrong() throws IOException {
    assertRefused(listing("three"), "shard \"three\"", "no such file");
    assertRefused(listing(""), "directory");
    assertRefused(listing("t\0"), "no file can be called");
    new TensorFile().counting("bb", 0, 2).write(folder.resolve("two"));
    assertRefused(listing("two"), "shard \"two\"", "no tensor for parameter \"b\"");
    Files.writeString(folder.resolve("two"), "version https://git-lfs.example/spec/v1");
    assertRefused(listing("two"), "shard \"two\"", "Git LFS pointer");
  }

  @Test
  void anIndexThatIsWrong() throws IOException {
    String good = listing("two");
    assertRefused(good.replace("\"b\"", "\"bb\""), "no tensor for parameter \"b\"", "\"bb\"");
    assertRefused(good.replace("\"c\"", "\"b\""), "Duplicate", "'b'");
    assertRefused(good.replace("\"two\"", "\n2"), "line 2", "name of a file for \"b\"");
    assertRefused(good.substring(0, good.length() - 1), "not a valid index");
    assertRefused(good + good, "goes on after its end");
    assertRefused("", "not a valid index");
    assertRefused("{\"model_type\":\"gpt2\"}", "not an index of shards");
    assertRefused("version https://git-lfs.example/spec/v1", "Git LFS pointer");
  }

  private static String listing(String shardOfB) throws IOException {
    return "{\"metadata\":{\"total_size\":24},\"weight_map\":%s}"
        .formatted(
            TensorFile.JSON.writeValueAsString(Map.of("a", "one", "b", shardOfB, "c", "absent")));
  }

  private LoadReport assertLoads() throws IOException {
    LoadReport report = Weights.load(index, List.of(a.parameter(), b.parameter()));
    a.assertHolds(1, 2);
    b.assertHolds(3, 4);
    return report;
  }

  private void assertRefused(String text, String... causes) throws IOException {
    Files.writeString(index, text);
    assertThatIOException()
        .isThrownBy(() -> Weights.load(index, List.of(a.parameter(), b.parameter())))
        .withMessageContainingAll(causes);
    a.assertUntouched();
    b.assertUntouched();
  }
}
