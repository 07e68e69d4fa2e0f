package dev.lanestep.fuzz;

import dev.lanestep.Operands;
import dev.lanestep.Span;
import dev.lanestep.StepResult;
import dev.lanestep.Updater;
import dev.lanestep.reference.Setup;
import dev.lanestep.reference.TensorSpec;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * A hand-written trainer, which owns its state and step count and steps with an {@link Updater}.
 */
final class UpdaterSubject implements Subject {
  @Override
  public Driver start(Setup setup, List<Tensor> tensors) {
    return new Trainer(setup, tensors);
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
    private final Updater updater;
    private final List<List<Region>> state = new ArrayList<>();
    private final List<Operands> operands = new ArrayList<>();
    private long steps;

    Trainer(Setup setup, List<Tensor> tensors) {
      this.setup = setup;
      this.updater =
          Updater.of(setup.rule().rule())
              .withClipValue(setup.settings().clipValue())
              .withZeroGradients(setup.settings().zeroGradients())
              .withOnNonFinite(setup.settings().onNonFinite())
              .withThreads(setup.settings().threads());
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
      for (String name : updater.stateNames()) {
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
      return Optional.of(state.get(tensor).get(updater.stateNames().indexOf(name)).read());
    }
  }
}
