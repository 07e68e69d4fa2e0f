package dev.lanestep.fuzz;

import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.stream.LongStream;

/**
 * Checks a subject on the scenarios that seeds generate.
 *
 * <pre>{@code
 * assertEquals(Optional.empty(), Fuzzer.of(subject).run(1, 1_000));
 * }</pre>
 */
public final class Fuzzer {
  private final Subject subject;
  private final BiConsumer<Scenario, List<Long>> checkBits;
  final Tally tally = new Tally();

  Fuzzer(Subject subject, BiConsumer<Scenario, List<Long>> checkBits) {
    this.subject = subject;
    this.checkBits = checkBits;
  }

  /** Checks {@code subject} against the references. */
  public static Fuzzer of(Subject subject) {
    return new Fuzzer(subject, (scenario, fingerprints) -> {});
  }

  /** Checks {@code cases} seeds from {@code firstSeed} on, and stops at the first failure. */
  public Optional<Failure> run(long firstSeed, long cases) {
    return LongStream.range(0, cases)
        .mapToObj(i -> check(firstSeed + i))
        .flatMap(Optional::stream)
        .findFirst();
  }

  /** Checks the scenario of one seed. */
  public Optional<Failure> check(long seed) {
    return check(seed, Generator.anyScenario(seed, subject));
  }

  Optional<Failure> check(long seed, Scenario scenario) {
    return attempt(scenario, tally).map(mismatch -> shrink(seed, scenario, mismatch));
  }

  private Failure shrink(long seed, Scenario scenario, Mismatch original) {
    Scenario smallest =
        Shrinker.shrink(
            scenario,
            simpler ->
                subject.supports(simpler.setup().rule())
                    && attempt(simpler, new Tally())
                        .filter(mismatch -> mismatch.kind.equals(original.kind))
                        .isPresent());
    // A fault that depends on timing may not show again; then the original is all there is.
    return attempt(smallest, new Tally())
        .map(mismatch -> mismatch.asFailure(seed, smallest))
        .orElseGet(() -> original.asFailure(seed, scenario));
  }

  private Optional<Mismatch> attempt(Scenario scenario, Tally counts) {
    try {
      checkBits.accept(scenario, Trial.run(subject, scenario, counts));
      return Optional.empty();
    } catch (Mismatch mismatch) {
      return Optional.of(mismatch);
    }
  }
}
