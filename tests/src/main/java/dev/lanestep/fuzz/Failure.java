package dev.lanestep.fuzz;

import org.jspecify.annotations.Nullable;

/**
 * A scenario on which the subject is wrong.
 *
 * @param seed of the case; {@link Fuzzer#check(long)} finds and shrinks it again
 * @param scenario the simplest one found that fails in the same way
 * @param problem what went wrong in that scenario
 * @param cause what the subject threw, if that is the problem
 */
public record Failure(long seed, Scenario scenario, String problem, @Nullable Throwable cause) {
  @Override
  public String toString() {
    return "seed " + seed + " fails, shrunk to:\n" + scenario + "\n" + problem;
  }
}
