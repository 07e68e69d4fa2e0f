package dev.lanestep.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.awt.image.BufferedImage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import javax.imageio.ImageIO;

/** Runs an example as the command line does, and captures what it prints. */
final class Printed {
  private static final Pattern NUMBER = Pattern.compile("-?\\d[0-9.e+-]*");

  private Printed() {}

  /** Runs an example that draws, and checks that the picture is there and not blank. */
  static List<String> withPicture(String example, Path folder) throws IOException {
    List<String> lines = by(example, "--pictures", folder.toString());
    BufferedImage image = ImageIO.read(folder.resolve(example + ".png").toFile());
    int width = image.getWidth();
    int[] pixels = image.getRGB(0, 0, width, image.getHeight(), null, 0, width);
    assertThat(IntStream.of(pixels).anyMatch(rgb -> rgb == Chart.COLOURS.get(0).getRGB())).isTrue();
    return lines;
  }

  /** The numbers on each line that has the label and then, after a gap, the rest of a row. */
  static List<double[]> rows(List<String> lines, String label) {
    return lines.stream()
        .map(String::strip)
        .filter(line -> line.startsWith(label + "  "))
        .map(line -> NUMBER.matcher(line.substring(label.length()).replace(",", "")).results())
        .map(numbers -> numbers.mapToDouble(n -> Double.parseDouble(n.group())).toArray())
        .toList();
  }

  static List<String> by(String... arguments) {
    PrintStream console = System.out;
    ByteArrayOutputStream captured = new ByteArrayOutputStream();
    System.setOut(new PrintStream(captured, true, UTF_8));
    try {
      assertThat(Examples.run(arguments)).as("exit status").isZero();
    } finally {
      System.setOut(console);
    }
    return captured.toString(UTF_8).lines().toList();
  }
}
