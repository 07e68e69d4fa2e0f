package dev.lanestep.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.List;

/** Runs an example as the command line does, and captures what it prints. */
final class Printed {
  private Printed() {}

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
