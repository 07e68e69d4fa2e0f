package dev.lanestep.bench.jvm;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** How to start a new JVM. What the JIT makes of a loop differs from one JVM to the next. */
public record Jvm(Path home, List<String> flags) {
  /** A JVM of that JDK with this one's {@code -X} and Lanestep flags, and without vectors. */
  public static Jvm of(Path home) {
    if (!Files.isRegularFile(home.resolve("release"))) {
      throw new Refusal(home + " is not a JDK; name the folder that holds its bin and release");
    }
    return new Jvm(
        home,
        ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
            .filter(flag -> flag.startsWith("-X") || flag.startsWith("-Dlanestep."))
            .toList());
  }

  public static Path currentHome() {
    return Path.of(System.getProperty("java.home"));
  }

  public Jvm withVectors() {
    return with("--add-modules=jdk.incubator.vector");
  }

  public Jvm with(String flag) {
    return new Jvm(home, Stream.concat(flags.stream(), Stream.of(flag)).toList());
  }

  /** Runs the main method of the job's class on a file, in which it finds the job and answers. */
  public <T> T run(Record job, Class<T> answer) throws IOException, InterruptedException {
    Path file = Files.createTempFile("lanestep-bench", ".json");
    try {
      Json.write(file, job);
      List<String> command = new ArrayList<>(List.of(home.resolve("bin/java").toString()));
      command.add("--enable-native-access=ALL-UNNAMED");
      command.addAll(flags);
      command.addAll(List.of("-cp", System.getProperty("java.class.path")));
      command.addAll(List.of(job.getClass().getName(), file.toString()));
      Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
      String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
      if (process.waitFor() != 0) {
        throw new Refusal("a JVM of " + home + " with " + flags + " failed:\n" + output);
      }
      return Json.read(file, answer);
    } finally {
      Files.delete(file);
    }
  }
}
