package dev.lanestep.fuzz;

import dev.lanestep.Backend;
import java.io.PrintWriter;
import java.nio.charset.Charset;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Fuzzes Lanestep against the references and its own scalar back end: {@code mvn -q -Pfuzz}. */
@Command(name = "fuzz", mixinStandardHelpOptions = true)
public final class FuzzCommand implements Callable<Integer> {
  private static final long PROGRESS_NANOS = TimeUnit.SECONDS.toNanos(10);

  @Option(names = "--seconds", description = "How long to run; at least one case is run.")
  private long seconds = 60;

  @Option(
      names = "--seed",
      description = "The seed of the first case, or \"random\".",
      converter = Seed.class)
  private long seed;

  static final class Seed implements CommandLine.ITypeConverter<Long> {
    @Override
    public Long convert(String text) {
      return text.equals("random")
          ? ThreadLocalRandom.current().nextLong(1_000_000_000_000L)
          : Long.parseLong(text);
    }
  }

  private final Subject subject;
  private final PrintWriter out;

  FuzzCommand(Subject subject, PrintWriter out) {
    this.subject = subject;
    this.out = out;
  }

  /** Exits with 1 if a case fails. */
  public static void main(String[] args) {
    PrintWriter out = new PrintWriter(System.out, true, Charset.defaultCharset());
    System.exit(new CommandLine(new FuzzCommand(new LanestepSubject(), out)).execute(args));
  }

  @Override
  public Integer call() {
    ScalarTwin twin = new ScalarTwin();
    Fuzzer fuzzer = new Fuzzer(subject, twin::compare);
    out.println("fuzzing from seed " + seed + " for " + seconds + " s");
    out.println("back end: " + Backend.describe());
    out.println("its twin: " + twin.backend());
    long start = System.nanoTime();
    long reported = start;
    long cases = 0;
    do {
      Optional<Failure> failure = fuzzer.check(seed + cases++);
      if (failure.isPresent()) {
        report(failure.get());
        return 1;
      }
      if (System.nanoTime() - reported >= PROGRESS_NANOS) {
        reported = System.nanoTime();
        out.println(
            TimeUnit.NANOSECONDS.toSeconds(reported - start)
                + " s: "
                + summary(cases, fuzzer.tally));
      }
    } while (System.nanoTime() - start < TimeUnit.SECONDS.toNanos(seconds));
    out.println("clean: " + summary(cases, fuzzer.tally));
    return 0;
  }

  private void report(Failure failure) {
    out.println(failure);
    if (failure.cause() != null) {
      failure.cause().printStackTrace(out);
    }
    out.println("replay: mvn -q -Pfuzz -Dfuzz.seconds=0 -Dfuzz.seed=" + failure.seed());
  }

  private static String summary(long cases, Tally tally) {
    return String.format(
        Locale.ROOT,
        "%,d cases, %,d steps, %,d values (%.1f%% of them past any claim)",
        cases,
        tally.steps,
        tally.values,
        100.0 * (double) tally.unbounded / (double) Math.max(1, tally.values));
  }
}
