package dev.lanestep.examples;

import java.util.Locale;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ScopeType;

/** Runs the example that the command line names. */
@Command(
    name = "example",
    mixinStandardHelpOptions = true,
    scope = ScopeType.INHERIT,
    subcommands = {
      Digits.class,
      Rosenbrock.class,
      LeastSquares.class,
      RootFinding.class,
      TransformerCommand.class,
      TransformerComparison.class
    })
public final class Examples {
  private Examples() {}

  public static void main(String[] arguments) {
    System.exit(run(arguments));
  }

  static int run(String... arguments) {
    Locale.setDefault(Locale.ROOT); // The figures read the same everywhere.
    return new CommandLine(new Examples())
        .setCaseInsensitiveEnumValuesAllowed(true)
        .execute(arguments);
  }
}
