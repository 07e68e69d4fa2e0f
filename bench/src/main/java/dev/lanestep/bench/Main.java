package dev.lanestep.bench;

import dev.lanestep.bench.gate.Gate;
import dev.lanestep.bench.jvm.Refusal;
import dev.lanestep.bench.results.Pages;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** The command line of {@code mvn -q -Pbench -Dbench="..."}. */
@Command(
    name = "bench",
    mixinStandardHelpOptions = true,
    subcommands = {CompareCommand.class, PublishCommand.class},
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

  @Command(description = "Rewrites the tables and the chart from the data file, measuring nothing.")
  void pages() throws IOException {
    new Pages(Path.of("")).write();
  }

  @Command(description = "Saves a baseline for the gate.")
  void baseline(@Parameters(paramLabel = "FILE", defaultValue = BASELINE) Path file)
      throws IOException, InterruptedException {
    Gate.save(file);
  }

  @Command(description = "Measures again, and fails if anything has slowed since the baseline.")
  int gate(@Parameters(paramLabel = "FILE", defaultValue = BASELINE) Path file)
      throws IOException, InterruptedException {
    return Gate.check(file) ? 0 : 1;
  }
}
