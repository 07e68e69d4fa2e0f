package dev.lanestep.fuzz;

import dev.lanestep.Operands;
import dev.lanestep.Span;
import dev.lanestep.StepResult;
import dev.lanestep.Updater;
import dev.lanestep.reference.Rate;
import dev.lanestep.reference.RuleSpec;
import dev.lanestep.reference.Setup;
import dev.lanestep.reference.TensorSpec;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Function;

/**
 * A hand-written trainer, which owns its state and step count and steps with an {@link Updater}.
 */
class UpdaterSubject implements Subject {
  /** {@link Updater#apply}. */
  interface Apply {
    boolean apply(long step, double rate, double gradientScale, List<Operands> operands);
  }

  @Override
  public Driver start(Setup setup, List<Tensor> tensors) {
    Updater updater = updater(setup);
    return new Trainer(setup, tensors, updater.stateNames(), updater::apply);
  }

  /**
   * During each step, a second thread steps other tensors with the same updater, at its own rate.
   */
  static Subject shared(Function<Updater, Apply> access) {
    return new UpdaterSubject() {
      @Override
      public Driver start(Setup setup, List<Tensor> tensors) {
        Updater updater = updater(setup);
        Apply apply = access.apply(updater);
        List<Tensor> others = new Memory(setup.tensors()).tensors();
        Driver rival = new Trainer(setup.with(new Rate(7, 1)), others, updater.stateNames(), apply);
        return new Trainer(
            setup,
            tensors,
            updater.stateNames(),
            (step, rate, scale, operands) ->
                beside(rival, () -> apply.apply(step, rate, scale, operands)));
      }
    };
  }

  private static boolean beside(Driver rival, BooleanSupplier call) {
    AtomicBoolean done = new AtomicBoolean();
    Semaphore running = new Semaphore(0);
    Runnable steps =
        () -> {
          running.release();
          while (!done.get()) {
            rival.step();
          }
        };
    CompletableFuture<?> other =
        CompletableFuture.runAsync(steps, task -> new Thread(task).start());
    running.acquireUninterruptibly();
    try {
      return call.getAsBoolean();
    } finally {
      done.set(true);
      other.join();
    }
  }

  private static Updater updater(Setup setup) {
    return Updater.of(setup.rule().rule())
        .withClipValue(setup.settings().clipValue())
        .withZeroGradients(setup.settings().zeroGradients())
        .withOnNonFinite(setup.settings().onNonFinite())
        .withThreads(setup.settings().threads());
  }

  /** An updater learns the type, and so refuses a tiny epsilon, only at its first call. */
  @Override
  public boolean supports(RuleSpec rule) {
    return !rule.hasTinyEpsilon() && !rule.needsWholeTensors();
  }

  @Override
  public Set<Feature> features() {
    return EnumSet.of(
        Feature.DOUBLE,
        Feature.VALUE_CLIPPING,
        Feature.SCHEDULES,
        Feature.NON_FINITE,
        Feature.ZEROING,
        Feature.SLICES,
        Feature.BUFFERS,
        Feature.THREADS);
  }

  private static final class Trainer implements Driver {
    private final Setup setup;
    private final List<String> stateNames;
    private final Apply updater;
    private final List<List<Region>> state = new ArrayList<>();
    private final List<Operands> operands = new ArrayList<>();
    private long steps;

    Trainer(Setup setup, List<Tensor> tensors, List<String> stateNames, Apply updater) {
      this.setup = setup;
      this.stateNames = stateNames;
      this.updater = updater;
      for (Tensor tensor : tensors) {
        List<Region> moments = newState(tensor.spec());
        state.add(moments);
        Span[] spans = moments.stream().map(Region::span).toArray(Span[]::new);
        operands.add(
            Operands.of(
                tensor.spec().name(), tensor.weights().span(), tensor.gradient().span(), spans));
      }
    }

    /** By its length, a part's arrays of state start at one offset or at several. */
    private List<Region> newState(TensorSpec spec) {
      List<Region> moments = new ArrayList<>();
      for (String name : stateNames) {
        int offset = spec.storage().isPart() ? 1 + moments.size() * (spec.length() % 2) : 0;
        Region moment =
            Region.allocate(spec.precision(), spec.storage(), offset + spec.length())
                .slice(offset, spec.length());
        moment.fill(setup.rule().initialState(name));
        moments.add(moment);
      }
      return moments;
    }

    @Override
    public StepResult step() {
      double rate = setup.rate().rate(steps);
      boolean applied = updater.apply(steps + 1, rate, 1, operands);
      steps += applied ? 1 : 0;
      return new StepResult(applied, Double.NaN, rate);
    }

    @Override
    public Optional<double[]> state(int tensor, String name) {
      return Optional.of(state.get(tensor).get(stateNames.indexOf(name)).read());
    }
  }
}
