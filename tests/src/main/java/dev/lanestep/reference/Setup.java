package dev.lanestep.reference;

import dev.lanestep.NonFinite;
import dev.lanestep.StatePrecision;
import java.io.Serializable;
import java.util.List;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Everything that an optimizer is built from, as plain data. */
public record Setup(RuleSpec rule, Rate rate, Settings settings, List<TensorSpec> tensors)
    implements Serializable {
  /**
   * The settings that apply to the whole optimizer.
   *
   * @param clipNorm infinite when clipping by the norm is off
   * @param clipValue infinite when clipping by value is off
   * @param averageDecay null unless the weights are averaged
   */
  public record Settings(
      double clipNorm,
      double clipValue,
      boolean zeroGradients,
      NonFinite onNonFinite,
      StatePrecision statePrecision,
      int threads,
      @Nullable Double averageDecay)
      implements Serializable {
    /** The library's defaults, on one thread. */
    public static final Settings PLAIN =
        new Settings(
            Double.POSITIVE_INFINITY,
            Double.POSITIVE_INFINITY,
            false,
            NonFinite.FAIL,
            StatePrecision.FULL,
            1,
            null);

    /** Whether clipping by the norm is on. */
    public boolean clips() {
      return clipNorm < Double.POSITIVE_INFINITY;
    }

    /** A copy with another limit on the norm. */
    public Settings withClipNorm(double value) {
      return new Settings(
          value, clipValue, zeroGradients, onNonFinite, statePrecision, threads, averageDecay);
    }

    /** A copy with another limit on each element. */
    public Settings withClipValue(double value) {
      return new Settings(
          clipNorm, value, zeroGradients, onNonFinite, statePrecision, threads, averageDecay);
    }

    /** A copy with zeroing on or off. */
    public Settings withZeroGradients(boolean value) {
      return new Settings(
          clipNorm, clipValue, value, onNonFinite, statePrecision, threads, averageDecay);
    }

    /** A copy with another policy for bad gradients. */
    public Settings withOnNonFinite(NonFinite value) {
      return new Settings(
          clipNorm, clipValue, zeroGradients, value, statePrecision, threads, averageDecay);
    }

    /** A copy with another precision of state. */
    public Settings withStatePrecision(StatePrecision value) {
      return new Settings(
          clipNorm, clipValue, zeroGradients, onNonFinite, value, threads, averageDecay);
    }

    /** A copy that averages the weights with another decay, or with null not at all. */
    public Settings withAverageDecay(@Nullable Double value) {
      return new Settings(
          clipNorm, clipValue, zeroGradients, onNonFinite, statePrecision, threads, value);
    }

    /** A copy with another number of threads. */
    public Settings withThreads(int value) {
      return new Settings(
          clipNorm, clipValue, zeroGradients, onNonFinite, statePrecision, value, averageDecay);
    }
  }

  /** Copies the list. */
  public Setup {
    tensors = List.copyOf(tensors);
  }

  /** The position of the tensor with this name, if there is one. */
  public OptionalInt indexOf(String name) {
    return IntStream.range(0, tensors.size())
        .filter(t -> tensors.get(t).name().equals(name))
        .findFirst();
  }

  /** The rule of a tensor: its group's, or else the optimizer's. */
  public RuleSpec ruleOf(TensorSpec tensor) {
    return Objects.requireNonNullElse(tensor.group().rule(), rule);
  }

  /** The rate of a tensor: its group's, or else the optimizer's, before any rate scale. */
  public Rate rateOf(TensorSpec tensor) {
    return Objects.requireNonNullElse(tensor.group().rate(), rate);
  }

  /** Whether building may fail, as floats meet a tiny epsilon. */
  public boolean mayBeRefused() {
    return tensors.stream()
        .filter(tensor -> tensor.precision() == Precision.FLOAT)
        .map(this::ruleOf)
        .anyMatch(RuleSpec::hasTinyEpsilon);
  }

  /** A copy with another rule. */
  public Setup with(RuleSpec value) {
    return new Setup(value, rate, settings, tensors);
  }

  /** A copy with another rate. */
  public Setup with(Rate value) {
    return new Setup(rule, value, settings, tensors);
  }

  /** A copy with other settings. */
  public Setup with(Settings value) {
    return new Setup(rule, rate, value, tensors);
  }

  /** A copy with other tensors. */
  public Setup with(List<TensorSpec> value) {
    return new Setup(rule, rate, settings, value);
  }
}
