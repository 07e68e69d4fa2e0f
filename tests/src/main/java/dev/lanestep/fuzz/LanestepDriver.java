package dev.lanestep.fuzz;

import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import dev.lanestep.ParameterGroup;
import dev.lanestep.RowGradient;
import dev.lanestep.Schedule;
import dev.lanestep.StepResult;
import dev.lanestep.reference.Precision;
import dev.lanestep.reference.Rate;
import dev.lanestep.reference.Setup;
import dev.lanestep.reference.TensorSpec;
import dev.lanestep.reference.TensorSpec.Group;
import dev.lanestep.reference.TensorSpec.Storage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.DoubleUnaryOperator;
import java.util.function.Function;

/** Drives an {@link Optimizer} through its public API. */
class LanestepDriver implements Driver {
  /** A table's gradient, and how to get at an array of its type. */
  private record Rows<A>(RowGradient<A> gradient, Precision precision, Function<Region, A> array) {
    void set(int[] rows, double[] values) {
      Region narrowed = Region.allocate(precision, Storage.ARRAY, values.length);
      narrowed.write(values);
      gradient.clear();
      gradient.add(rows, array.apply(narrowed));
    }
  }

  private final Setup setup;
  private final List<Parameter> parameters = new ArrayList<>();
  private final Map<Integer, Rows<?>> tables = new HashMap<>();
  private DoubleUnaryOperator interceptor = DoubleUnaryOperator.identity();
  private Optimizer optimizer;

  LanestepDriver(Setup setup, List<Tensor> tensors) {
    this.setup = setup;
    for (Tensor tensor : tensors) {
      parameters.add(tensor.spec().storage() == Storage.ROWS ? table(tensor) : tensor.parameter());
    }
    this.optimizer = build();
  }

  private Parameter table(Tensor tensor) {
    TensorSpec spec = tensor.spec();
    return spec.precision() == Precision.FLOAT
        ? table(tensor, RowGradient.ofFloats(spec.rows(), spec.width()), Region::floats)
        : table(tensor, RowGradient.ofDoubles(spec.rows(), spec.width()), Region::doubles);
  }

  private <A> Parameter table(Tensor tensor, RowGradient<A> gradient, Function<Region, A> array) {
    tables.put(parameters.size(), new Rows<>(gradient, tensor.spec().precision(), array));
    return Parameter.ofRows(tensor.spec().name(), array.apply(tensor.weights()), gradient);
  }

  private Optimizer build() {
    Setup.Settings settings = setup.settings();
    Optimizer.Builder builder =
        Optimizer.builder(setup.rule().rule())
            .learningRate(schedule(setup.rate()))
            .clipNorm(settings.clipNorm())
            .clipValue(settings.clipValue())
            .zeroGradients(settings.zeroGradients())
            .onNonFinite(settings.onNonFinite())
            .statePrecision(settings.statePrecision())
            .threads(settings.threads());
    // Only neighbours share a group, so that the parameters keep their order.
    int first = 0;
    for (int next = 1; next <= parameters.size(); next++) {
      Group group = setup.tensors().get(first).group();
      if (next == parameters.size() || !setup.tensors().get(next).group().equals(group)) {
        builder.add(group(group, parameters.subList(first, next)));
        first = next;
      }
    }
    return builder.build();
  }

  private ParameterGroup group(Group overrides, List<Parameter> members) {
    ParameterGroup group = ParameterGroup.of(members);
    if (overrides.rule() != null) {
      group = group.withRule(overrides.rule().rule());
    }
    Rate rate = overrides.rate();
    if (rate == null) {
      return overrides.rateScale() == 1 ? group : group.withRateScale(overrides.rateScale());
    }
    return rate.isConstant() && setup.rate().isConstant()
        ? group.withLearningRate(rate.initial())
        : group.withLearningRate(schedule(rate));
  }

  private Schedule schedule(Rate rate) {
    return rate.isConstant()
        ? Schedule.constant(rate.initial())
        : step -> interceptor.applyAsDouble(rate.rate(step));
  }

  @Override
  public void interceptRates(DoubleUnaryOperator interceptor) {
    this.interceptor = interceptor;
  }

  @Override
  public StepResult step() {
    return optimizer.step();
  }

  @Override
  public OptionalLong stepCount(int tensor) {
    return OptionalLong.of(optimizer.stepCount(parameters.get(tensor)));
  }

  @Override
  public Optional<double[]> state(int tensor, String name) {
    return Optional.of(optimizer.state(parameters.get(tensor), name));
  }

  @Override
  public void accumulate(double weight) {
    optimizer.accumulate(weight);
  }

  @Override
  public void setFrozen(int tensor, boolean frozen) {
    if (frozen) {
      optimizer.freeze(parameters.get(tensor));
    } else {
      optimizer.unfreeze(parameters.get(tensor));
    }
  }

  @Override
  public void setRows(int tensor, int[] rows, double[] values) {
    Objects.requireNonNull(tables.get(tensor)).set(rows, values);
  }

  @Override
  public int touchedRows(int tensor) {
    return Objects.requireNonNull(tables.get(tensor)).gradient().touchedRows();
  }

  @Override
  public void save(Path file) throws IOException {
    optimizer.save(file);
  }

  @Override
  public void load(Path file) throws IOException {
    optimizer.load(file);
  }

  @Override
  public void restart() {
    optimizer = build();
  }
}
