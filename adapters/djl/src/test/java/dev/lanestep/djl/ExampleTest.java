package dev.lanestep.djl;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import org.junit.jupiter.api.Test;

final class ExampleTest {
  @Test
  void bothOptimizersLearnTheCircleEquallyWell() throws Exception {
    PrintStream console = System.out;
    ByteArrayOutputStream printed = new ByteArrayOutputStream();
    System.setOut(new PrintStream(printed, true, UTF_8));
    try {
      Example.main(new String[0]);
    } finally {
      System.setOut(console);
    }
    assertThat(printed.toString(UTF_8))
        .matches(
            "DJL's Adam +(held-out loss 0\\.\\d+, 9[5-9]\\d of 1000 right)\\Ron Lanestep +\\1\\R");
  }
}
