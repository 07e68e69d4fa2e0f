package dev.lanestep.spark;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lanestep.Backend;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class LogisticExampleTest {
  @Test
  void learnsAboutAsWellAsTheTrueWeights() {
    LocalSpark.stop();
    ByteArrayOutputStream printed = new ByteArrayOutputStream();
    PrintStream out = System.out;
    System.setOut(new PrintStream(printed, true, UTF_8));
    try {
      LogisticExample.main(new String[0]);
    } finally {
      System.setOut(out);
    }
    String text = printed.toString(UTF_8);
    assertThat(text)
        .contains("STEP_LIMIT after 100 steps", "executor driver: " + Backend.describe());
    List<Double> accuracies =
        Pattern.compile("accuracy (.*)%")
            .matcher(text)
            .results()
            .map(m -> Double.valueOf(m.group(1)))
            .toList();
    assertThat(accuracies).hasSize(6);
    assertThat(accuracies.get(4))
        .isGreaterThan(accuracies.get(0) + 5)
        .isGreaterThan(accuracies.get(5) - 0.5);
  }
}
