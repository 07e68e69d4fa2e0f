package dev.lanestep.tribuo;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import org.junit.jupiter.api.Test;

class TribuoExampleTest {
  @Test
  void printsTheSameGoodAccuracyTwice() {
    PrintStream console = System.out;
    ByteArrayOutputStream printed = new ByteArrayOutputStream();
    System.setOut(new PrintStream(printed, true, UTF_8));
    try {
      TribuoExample.main(new String[0]);
    } finally {
      System.setOut(console);
    }
    assertThat(printed.toString(UTF_8))
        .matches("Tribuo   accuracy (0\\.[89]\\d\\d)\\RLanestep accuracy \\1\\R");
  }
}
