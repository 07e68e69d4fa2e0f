package dev.lanestep.dl4j;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import org.junit.jupiter.api.Test;

class ExampleTest {
  @Test
  void bothRunsLearnTheSame() {
    ByteArrayOutputStream printed = new ByteArrayOutputStream();
    PrintStream standard = System.out;
    System.setOut(new PrintStream(printed, true, UTF_8));
    try {
      Example.main(new String[0]);
    } finally {
      System.setOut(standard);
    }
    assertThat(printed.toString(UTF_8))
        .containsPattern(
            "DL4J: +held-out accuracy (9[5-9]\\.\\d)%\\RLanestep: held-out accuracy \\1%")
        .containsPattern("between their weights: \\d\\.\\de-0[5-9]");
  }
}
