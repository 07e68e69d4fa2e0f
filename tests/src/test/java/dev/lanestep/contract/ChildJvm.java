package dev.lanestep.contract;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** How a JVM ended that ran a class of these tests, and the lines that it printed. */
record ChildJvm(int exitCode, List<String> out, List<String> err) {
  static final String CLASS_PATH = System.getProperty("java.class.path");

  static ChildJvm run(Path directory, Class<?> main, String... flags)
      throws IOException, InterruptedException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of(flags));
    command.addAll(List.of("-cp", CLASS_PATH, main.getName()));
    Path out = directory.resolve("out");
    Path err = directory.resolve("err");
    Process process =
        new ProcessBuilder(command)
            .redirectOutput(out.toFile())
            .redirectError(err.toFile())
            .start();
    try {
      assertThat(process.waitFor(3, TimeUnit.MINUTES)).as("the JVM ends").isTrue();
    } finally {
      process.destroyForcibly();
    }
    return new ChildJvm(process.exitValue(), Files.readAllLines(out), Files.readAllLines(err));
  }
}
