package dev.lanestep.internal.step;

import dev.lanestep.internal.Arguments;
import dev.lanestep.internal.memory.Encoding;
import dev.lanestep.internal.parallel.Workers;
import java.util.List;
import java.util.function.LongToDoubleFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What a builder has been told about a whole run. Nothing is checked before {@link #start}. */
public final class RunSettings {
  public @Nullable LongToDoubleFunction schedule;

  /** Whether the schedule is known to be constant. */
  public boolean steady;

  public double clipNorm = Double.POSITIVE_INFINITY;
  public double clipValue = Double.POSITIVE_INFINITY;
  public boolean zeroes;
  public Encoding encoding = Encoding.FULL;
  public int threads = Integer.MAX_VALUE;
  public @Nullable Double averageDecay;

  /**
   * Refuses a wrong setting, and only then asks for the members.
   *
   * @param marks one for each member
   * @param checks whether bad gradients are looked for
   */
  public Training start(Supplier<List<Member>> members, List<WeightsMark> marks, boolean checks) {
    if (schedule == null) {
      throw Arguments.refusal("learningRate is required");
    }
    Arguments.check(clipNorm > 0, "clipNorm must be above 0, but is %s", clipNorm);
    Workers workers = Workers.ofAtMost(threads);
    if (steady) {
      Arguments.checkRate(schedule.applyAsDouble(0), 0);
    }
    Averaging averaging = averageDecay == null ? null : new Averaging(averageDecay);
    Engine engine = new Engine(clipNorm, checks, zeroes);
    return new Training(members.get(), marks, engine, schedule, workers, averaging);
  }
}
