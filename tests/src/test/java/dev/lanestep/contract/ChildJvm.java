package dev.lanestep.contract;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Launches every process of these tests, and says how one ended and which lines it printed. */
public record ChildJvm(int exitCode, List<String> out, List<String> err) {
  public static final String CLASS_PATH = System.getProperty("java.class.path");

  /** A child that hangs is killed after this long, which fails its test. */
  private static final int PATIENCE_MINUTES = 10;

  /** Runs a class of these tests to its end, in a directory. */
  public static ChildJvm run(Path directory, Class<?> main, String... flags)
      throws IOException, InterruptedException {
    return run(directory, launcher(command(main, flags)));
  }

  /** Runs any program to its end, in a directory. */
  public static ChildJvm run(Path directory, ProcessBuilder launcher)
      throws IOException, InterruptedException {
    Path err = Files.createTempFile("lanestep", ".err");
    Process process = start(launcher.directory(directory.toFile()).redirectError(err.toFile()));
    try {
      List<String> out = process.inputReader(UTF_8).lines().toList();
      return new ChildJvm(process.waitFor(), out, Files.readAllLines(err));
    } finally {
      process.destroyForcibly();
      Files.delete(err);
    }
  }

  /** Starts a program that the test reads from, and ends, itself. */
  public static Process start(ProcessBuilder launcher) throws IOException {
    Process process = launcher.start();
    process
        .onExit()
        .orTimeout(PATIENCE_MINUTES, TimeUnit.MINUTES)
        .exceptionally(late -> process.destroyForcibly());
    return process;
  }

  /** The command that runs a class of these tests. Arguments may be added to it. */
  public static List<String> command(Class<?> main, String... flags) {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of(flags));
    command.addAll(List.of("-cp", CLASS_PATH, main.getName()));
    return command;
  }

  /** Describes a process that gets no options for its JVM but those in the command. */
  public static ProcessBuilder launcher(List<?> command) {
    ProcessBuilder launcher = new ProcessBuilder(command.stream().map(Object::toString).toList());
    launcher.environment().keySet().removeIf(name -> name.matches(".*JAVA.*_OPTIONS"));
    return launcher.redirectError(ProcessBuilder.Redirect.INHERIT);
  }
}
