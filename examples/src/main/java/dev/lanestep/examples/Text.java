package dev.lanestep.examples;

import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A text as numbers, each the place of a character in its alphabet. The last tenth is held out. */
final class Text {
  static final List<Path> DEFAULT_SOURCES = List.of(Path.of("docs"), Path.of("api", "src"));

  private static final int MOST_HELD_OUT_WINDOWS = 128;

  final int[] alphabet;
  final int length;
  final int fingerprint;

  /** Windows that are spread evenly over the part that is held out. */
  final List<int[]> heldOut;

  private final int[] training;
  private final int window;

  /** Takes the length of the windows into which it is cut. */
  Text(String text, int window) throws IOException {
    this.window = window;
    fingerprint = text.hashCode();
    alphabet = text.codePoints().distinct().sorted().toArray();
    int[] all = text.codePoints().map(point -> Arrays.binarySearch(alphabet, point)).toArray();
    length = all.length;
    if (length / 10 < window) {
      throw new IOException(
          "the text has " + length + " characters, and needs at least " + 10 * window);
    }
    training = Arrays.copyOf(all, length - length / 10);
    int count = Math.min(MOST_HELD_OUT_WINDOWS, length / 10 / window);
    heldOut =
        IntStream.range(0, count)
            .map(i -> training.length + i * (length / 10 / count))
            .mapToObj(from -> Arrays.copyOfRange(all, from, from + window))
            .toList();
  }

  /** Joins files, and the Markdown and Java files under folders. */
  static String read(List<Path> paths) throws IOException {
    StringBuilder text = new StringBuilder();
    for (Path file : files(paths)) {
      try {
        text.append(Files.readString(file));
      } catch (CharacterCodingException e) {
        throw new IOException(file + " is not UTF-8; save it in that encoding", e);
      }
    }
    return text.toString();
  }

  /** In a fixed order that mixes the kinds of file, so that the last tenth is like the rest. */
  private static List<Path> files(List<Path> paths) throws IOException {
    Stream.Builder<Path> files = Stream.builder();
    for (Path path : paths) {
      if (Files.isDirectory(path)) {
        try (Stream<Path> all = Files.walk(path)) {
          all.filter(file -> file.toString().matches(".*\\.(md|java)")).sorted().forEach(files);
        }
      } else if (Files.exists(path)) {
        files.add(path);
      } else {
        throw new IOException("there is no " + path.toAbsolutePath() + "; name a text with --text");
      }
    }
    return files
        .build()
        .sorted(Comparator.comparing(file -> String.valueOf(file.getFileName()).hashCode()))
        .toList();
  }

  /** Windows from anywhere in the part that is trained on. */
  List<int[]> draw(int count, RandomGenerator random) {
    return random
        .ints(count, 0, training.length - window + 1)
        .mapToObj(from -> Arrays.copyOfRange(training, from, from + window))
        .toList();
  }

  String decode(int[] numbers) {
    return new String(Arrays.stream(numbers).map(i -> alphabet[i]).toArray(), 0, numbers.length);
  }
}
