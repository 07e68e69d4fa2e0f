package dev.lanestep.bench;

import dev.lanestep.bench.gate.Gate;
import dev.lanestep.bench.report.Cliffs;
import dev.lanestep.bench.report.Refusal;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import org.openjdk.jmh.runner.RunnerException;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** The command line of {@code mvn -q -Pbench -Dbench="..."}. */
@Command(
    name = "bench",
    mixinStandardHelpOptions = true,
    subcommands = CompareCommand.class,
    footer = "jmh ARGUMENTS runs JMH itself.")
public final class Main {
  private static final String BASELINE = "bench-baseline.json";

  private Main() {}

  /** Exits with 1 if the gate finds a slowdown, and with 2 on a mistake. */
  public static void main(String[] args) throws IOException {
    if (args.length > 0 && args[0].equals("jmh")) {
      org.openjdk.jmh.Main.main(Arrays.copyOfRange(args, 1, args.length));
      return;
    }
    CommandLine commandLine = new CommandLine(new Main()).setCaseInsensitiveEnumValuesAllowed(true);
    commandLine.setExecutionExceptionHandler(
        (exception, command, parsed) -> {
          if (!(exception instanceof Refusal)) {
            throw exception;
          }
          System.err.println(exception.getMessage());
          return 2;
        });
    System.exit(commandLine.execute(args));
  }

  @Command(
      description = "Measures the first steps of a JVM, a JVM with all rules in use, and memory.")
  void cliffs() throws RunnerException {
    Cliffs.print();
  }

  @Command(description = "Saves a baseline for the gate.")
  void baseline(@Parameters(paramLabel = "FILE", defaultValue = BASELINE) Path file)
      throws IOException, RunnerException {
    Gate.save(file);
  }

  @Command(description = "Measures again, and fails if anything has slowed since the baseline.")
  int gate(@Parameters(paramLabel = "FILE", defaultValue = BASELINE) Path file)
      throws IOException, RunnerException {
    return Gate.check(file) ? 0 : 1;
  }
}
