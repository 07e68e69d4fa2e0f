package dev.lanestep.fuzz;

import dev.lanestep.LoadReport;
import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import dev.lanestep.ParameterGroup;
import dev.lanestep.RowGradient;
import dev.lanestep.Schedule;
import dev.lanestep.StepResult;
import dev.lanestep.Weights;
import dev.lanestep.reference.Precision;
import dev.lanestep.reference.Rate;
import dev.lanestep.reference.Setup;
import dev.lanestep.reference.TensorSpec;
import dev.lanestep.reference.TensorSpec.Group;
import dev.lanestep.reference.TensorSpec.Storage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalLong;
import java.util.function.BiFunction;
import java.util.function.DoubleUnaryOperator;
import java.util.function.Function;

/** Drives an {@link Optimizer} through its public API. */
class LanestepDriver implements Driver {
  /** A table's gradient, and how to get at an array of its type. */
  private record Rows<A>(
      RowGradient<A> gradient, RowGradient<A> part, TensorSpec spec, Function<Region, A> array) {
    /** Merges the later rows in one by one, which must sum them as adding does. */
    void set(int[] rows, double[] values) {
      int added = rows.length / 2;
      gradient.clear();
      gradient.add(Arrays.copyOf(rows, added), narrow(Arrays.copyOf(values, added * spec.width())));
      A all = narrow(values);
      for (int i = added; i < rows.length; i++) {
        part.clear();
        part.add(rows[i], all, i * spec.width());
        gradient.addAll(part);
      }
    }

    private A narrow(double[] values) {
      Region narrowed = Region.allocate(spec.precision(), Storage.ARRAY, values.length);
      narrowed.write(values);
      return array.apply(narrowed);
    }
  }

  /** Goes into every checkpoint, and must come out of it. */
  private static final Map<String, String> METADATA = Map.of("step", "\"%\ud800", "", "a/b");

  private Setup setup;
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
        ? table(tensor, RowGradient::ofFloats, Region::floats)
        : table(tensor, RowGradient::ofDoubles, Region::doubles);
  }

  private <A> Parameter table(
      Tensor tensor,
      BiFunction<Integer, Integer, RowGradient<A>> empty,
      Function<Region, A> array) {
    TensorSpec spec = tensor.spec();
    RowGradient<A> gradient = empty.apply(spec.rows(), spec.width());
    tables.put(
        parameters.size(),
        new Rows<>(gradient, empty.apply(spec.rows(), spec.width()), spec, array));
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
    if (settings.averageDecay() != null) {
      builder.averageWeights(settings.averageDecay());
    }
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
  public StepResult stepOn(List<Integer> used) {
    return optimizer.step(used.stream().map(parameters::get).toList());
  }

  @Override
  public OptionalDouble gradientNorm(int tensor) {
    return OptionalDouble.of(optimizer.gradientNorm(parameters.get(tensor)));
  }

  @Override
  public Runnable useAveragedWeights() {
    return optimizer.useAveragedWeights()::close;
  }

  @Override
  public void restartSchedule() {
    optimizer.restartSchedule();
  }

  @Override
  public void setRateScale(double scale) {
    optimizer.setRateScale(scale);
  }

  @Override
  public void resetState(int tensor) {
    optimizer.resetState(parameters.get(tensor));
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
    optimizer.save(file, METADATA);
  }

  @Override
  public void load(Path file) throws IOException {
    checked(optimizer.load(file));
  }

  @Override
  public void restart() {
    optimizer = build();
  }

  @Override
  public LoadReport retune(Setup next, Path file) throws IOException {
    setup = next;
    restart();
    return checked(optimizer.load(file));
  }

  @Override
  public LoadReport loadMatching(Path file) throws IOException {
    return checked(optimizer.loadMatching(file));
  }

  @Override
  public void saveWeights(Path file) throws IOException {
    Weights.save(file, parameters);
  }

  @Override
  public void loadWeights(Path file) throws IOException {
    Weights.load(file, parameters);
  }

  private static LoadReport checked(LoadReport report) {
    if (!report.metadata().equals(METADATA)) {
      throw new Mismatch("report", "the metadata came back as " + report.metadata());
    }
    return report;
  }
}
