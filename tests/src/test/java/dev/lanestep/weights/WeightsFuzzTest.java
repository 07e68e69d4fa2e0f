package dev.lanestep.weights;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.lanestep.Weights;
import dev.lanestep.weights.Held.Storage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Random files and indexes, most of them damaged. A load either gives what an independent reader
 * finds, or throws an {@code IOException} and changes nothing. {@code -Dlanestep.files=N} runs
 * more.
 */
class WeightsFuzzTest {
  private static final int FILES = Integer.getInteger("lanestep.files", 2000);
  private static final Pattern TOKEN = Pattern.compile("\"[^\"]*\"|\\d+|\\[[\\d,]*]|[{}:,]");
  private static final List<String> TOKENS =
      List.of(
          ("null 0 -1 1 8 1.5 1e400 2147483648 9223372036854775807 99999999999999999999 [] {} [[]]"
                  + " [0,0] [0,9223372036854775807] [4294967296,4294967296] true , \"\" \"t0\""
                  + " \"F16\" \"F64\" \"I32\" \"shape\" \"__metadata__\" \"checksum\" \"lanestep\""
                  + " \"\\ud800\" \"\\u0000\" \".\" \"weight_map\"")
              .split(" "));

  @TempDir private Path folder;

  @Test
  void aLoadIsRightOrChangesNothing() {
    int loaded = 0;
    for (int seed = 0; seed < FILES; seed++) {
      try {
        loaded += loads(new SplittableRandom(seed)) ? 1 : 0;
      } catch (IOException | RuntimeException | AssertionError e) {
        throw new AssertionError("with seed " + seed, e);
      }
    }
    assertThat(loaded).as("both outcomes are common").isBetween(FILES / 10, FILES * 9 / 10);
  }

  private boolean loads(SplittableRandom random) throws IOException {
    TensorFile tensors = new TensorFile();
    var shards = TensorFile.JSON.createObjectNode();
    List<Held> wanted = new ArrayList<>();
    if (random.nextBoolean()) {
      tensors.header.putObject("__metadata__").put("format", "pt");
    }
    for (int i = random.nextInt(4); i >= 0; i--) {
      String type = pick(TensorFile.TYPES, random);
      int rows = random.nextInt(1, 5);
      int width = random.nextInt(1, 5);
      byte[] bytes = new byte[rows * width * TensorFile.width(type)];
      random.nextBytes(bytes);
      boolean asked = i == 0 || random.nextBoolean();
      tensors.add("t" + i, asked || random.nextBoolean() ? type : "I8", bytes, rows, width);
      shards.put("t" + i, "shard");
      if (asked) {
        Storage storage = pick(List.of(Storage.values()), random);
        // Random doubles are mostly too large for a float.
        wanted.add(
            Held.of("t" + i, storage, type.equals("F64") || random.nextBoolean(), rows, width));
      }
    }
    byte[] file = tensors.bytes();
    String index = "{\"metadata\":{\"total_size\":1},\"weight_map\":" + shards + "}";
    int harm = random.nextInt(6);
    switch (harm) {
      case 1, 2 -> file = tensors.withHeader(edit(tensors.header.toString(), random));
      case 3 -> file = corrupt(file, random);
      case 4 -> index = edit(index, random);
      case 5 -> index = new String(corrupt(index.getBytes(ISO_8859_1), random), ISO_8859_1);
      default -> {}
    }
    Path path = Files.write(folder.resolve("shard"), file);
    if (harm >= 4 || random.nextBoolean()) {
      path = Files.writeString(folder.resolve("index.json"), index, ISO_8859_1);
    }

    try {
      Weights.load(path, wanted.stream().map(Held::parameter).toList());
    } catch (IOException refusal) {
      assertThat(harm).as("a sound file is refused: %s", refusal).isNotZero();
      assertThat(refusal).hasMessageStartingWith("cannot load " + path);
      wanted.forEach(Held::assertUntouched);
      return false;
    }
    TensorFile reference = new TensorFile(file);
    for (Held held : wanted) {
      held.assertHolds(reference.values(held.parameter().name()));
      JsonNode shape = reference.header.get(held.parameter().name()).get("shape");
      if (held.parameter().shape().length == 2) {
        assertThat(shape).isEqualTo(TensorFile.JSON.valueToTree(held.parameter().shape()));
      }
    }
    return true;
  }

  /** Replaces a token or two of some JSON. */
  private static String edit(String json, SplittableRandom random) {
    MatchResult token = pick(TOKEN.matcher(json).results().toList(), random);
    String edited =
        json.substring(0, token.start()) + pick(TOKENS, random) + json.substring(token.end());
    return random.nextInt(3) == 0 ? edit(edited, random) : edited;
  }

  private static byte[] corrupt(byte[] bytes, SplittableRandom random) {
    if (random.nextInt(4) == 0) {
      return Arrays.copyOf(bytes, random.nextInt(bytes.length + 9));
    }
    bytes[random.nextInt(bytes.length)] ^=
        (byte) (random.nextBoolean() ? 1 << random.nextInt(8) : random.nextInt(256));
    return bytes;
  }

  private static <T> T pick(List<T> choices, SplittableRandom random) {
    return choices.get(random.nextInt(choices.size()));
  }
}
