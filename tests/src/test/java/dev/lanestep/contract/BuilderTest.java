package dev.lanestep.contract;

import static dev.lanestep.contract.Numbers.assertAll;
import static java.lang.Double.NaN;
import static java.lang.Double.POSITIVE_INFINITY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lanestep.Adam;
import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import dev.lanestep.Sgd;
import dev.lanestep.StatePrecision;
import dev.lanestep.StepResult;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Mistakes in settings and parameters are refused with their cause. */
class BuilderTest {
  private final Layer layer = new Layer(Storage.FLOAT, 1);

  @Test
  void theRateAndAParameterAreRequired() {
    refused(Optimizer.builder(Sgd.defaults()).add(layer.parameter), "learningRate is required");
    refused(with(), "nothing to optimize");
  }

  @ParameterizedTest
  @ValueSource(doubles = {-1e-9, NaN, POSITIVE_INFINITY, 1e39})
  void aBadRateIsRefusedAsSoonAsItIsKnown(double rate) {
    Optimizer.Builder builder = layer.optimizer(Adam.defaults(), rate);
    refused(builder, "the learning rate must be finite", "is " + rate);

    Optimizer optimizer = builder.learningRate(step -> step == 0 ? 0.1 : rate).build();
    layer.fillGradient(1);
    optimizer.step();
    assertThatIllegalArgumentException()
        .isThrownBy(optimizer::step)
        .withMessageContainingAll("the learning rate must be finite", "at step 1 is " + rate);
    assertAll(layer.weights(), 0.9);
    assertAll(optimizer.state(layer.parameter, "exp_avg"), 0.1);
    assertThat(optimizer.stepCount()).isOne();
  }

  @Test
  void aScheduleThatThrowsChangesNothing() {
    RuntimeException failure = new IllegalStateException("no rate");
    Optimizer optimizer =
        with(layer.parameter)
            .learningRate(
                step -> {
                  throw failure;
                })
            .build();
    layer.fillGradient(1);
    assertThatThrownBy(optimizer::step).isSameAs(failure);
    assertThat(layer.weights()).containsOnly(1);
    assertThat(optimizer.stepCount()).isZero();
  }

  @Test
  void aRateOfZeroAdvancesTheStateAlone() {
    Optimizer optimizer = layer.optimizer(Adam.defaults(), 0).build();
    layer.fillGradient(1);
    assertThat(optimizer.step().applied()).isTrue();
    assertThat(layer.weights()).containsOnly(1);
    assertAll(optimizer.state(layer.parameter, "exp_avg"), 0.1);
  }

  @Test
  void settingsOutOfRangeAreRefused() {
    for (double norm : new double[] {0, -1, NaN}) {
      refused(with(layer.parameter).clipNorm(norm), "clipNorm must be above 0, but is " + norm);
    }
    refused(with(layer.parameter).threads(0), "threads must be at least 1, but is 0");
    refused(
        with(new Layer(Storage.DOUBLE, 0).parameter).statePrecision(StatePrecision.BFLOAT16),
        "\"w\" is double, but BFLOAT16 state is for float parameters only");
  }

  @Test
  void unequalLengthsAndRepeatedNamesAreRefused() {
    refused(
        with(Parameter.of("w", new float[3], new float[4])),
        "\"w\" has 3 weights but a gradient of length 4");
    refused(with(layer.parameter, layer.parameter), "\"w\" is added twice");
    refused(with(layer.parameter, new Layer(Storage.DOUBLE, 0).parameter), "\"w\" is added twice");
  }

  @Test
  void tiedWeightsAreRefusedNamingBoth() {
    float[] tied = new float[4];
    refused(
        with(Parameter.of("in", tied, new float[4]), Parameter.of("out", tied, new float[4])),
        "the weights of parameter \"in\" and the weights of parameter \"out\" share memory");
    double[] shared = new double[4];
    refused(
        with(Parameter.of("a", new double[4], shared), Parameter.of("b", new double[4], shared)),
        "the gradient of parameter \"a\" and the gradient of parameter \"b\" share memory");
    refused(
        with(Parameter.of("w", tied, tied)),
        "the weights of parameter \"w\" and the gradient of parameter \"w\" share memory");
  }

  @Test
  void slicesMayTouchButNotOverlap() {
    float[] flat = {1, 1, 1, 1, 1, 2, 3, 4};
    Parameter high = Parameter.of("high", flat, 2, flat, 6, 2);
    Parameter empty = Parameter.of("empty", flat, 1, flat, 8, 0);
    refused(
        with(high, Parameter.of("low", flat, 1, flat, 4, 2)),
        "\"low\"",
        "\"high\"",
        "share memory");
    with(high, empty, Parameter.of("low", flat, 0, flat, 4, 2)).build().step();
    assertThat(flat).containsExactly(0, -1, -2, -3, 1, 2, 3, 4);
  }

  @Test
  void slicesMustFitTheirArrays() {
    for (int[] bad : new int[][] {{-1, 0, 1}, {0, 3, 2}, {0, 0, -1}, {1, 1, Integer.MAX_VALUE}}) {
      assertThatIllegalArgumentException()
          .isThrownBy(
              () ->
                  with(Parameter.of("w", new float[4], bad[0], new float[4], bad[1], bad[2]))
                      .build())
          .withMessageContainingAll("\"w\"", "do not fit an array of length 4");
    }
  }

  @Test
  void missingArraysAreNamed() {
    assertThatNullPointerException()
        .isThrownBy(() -> Parameter.of("w", null, new float[1]))
        .withMessageContainingAll("\"w\"", "weights");
    assertThatNullPointerException()
        .isThrownBy(() -> Parameter.of("w", new double[1], null))
        .withMessageContainingAll("\"w\"", "gradient");
  }

  @ParameterizedTest
  @EnumSource
  void emptyParametersAreSteppedOver(Storage storage) {
    Layer empty = new Layer("empty", storage, new double[0]);
    Optimizer.Builder builder = empty.optimizer(Adam.defaults(), 0.1).clipNorm(1);
    assertThat(builder.build().step()).isEqualTo(new StepResult(true, 0, 0.1));

    Optimizer optimizer = builder.add(List.of(layer.parameter)).build();
    layer.fillGradient(1);
    optimizer.accumulate(1);
    optimizer.step();
    assertAll(layer.weights(), 0.9);
    assertThat(optimizer.state(empty.parameter, "exp_avg")).isEmpty();
  }

  @Test
  void stateIsACopyOfWhatExists() {
    Optimizer optimizer = layer.optimizer(Adam.defaults(), 0.1).build();
    optimizer.state(layer.parameter, "exp_avg")[0] = 5;
    assertThat(optimizer.state(layer.parameter, "exp_avg")).containsOnly(0);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> optimizer.state(layer.parameter, "sum"))
        .withMessage("parameter \"w\" has no state named \"sum\", only [exp_avg, exp_avg_sq]");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> optimizer.state(new Layer(Storage.FLOAT, 1).parameter, "exp_avg"))
        .withMessage("parameter \"w\" was not added to this optimizer");
  }

  @Test
  void anOptimizerIgnoresLaterChangesToItsBuilder() {
    Optimizer.Builder builder = with(layer.parameter);
    Optimizer optimizer = builder.build();
    builder.learningRate(5).clipNorm(1e-3).zeroGradients(true);
    layer.fillGradient(1);
    optimizer.step();
    assertThat(layer.weights()).containsOnly(0);
    assertThat(layer.gradient()).containsOnly(1);
  }

  private static Optimizer.Builder with(Parameter... parameters) {
    return Optimizer.builder(Sgd.defaults()).learningRate(1).add(parameters);
  }

  static void refused(Optimizer.Builder builder, String... phrases) {
    assertThatIllegalArgumentException()
        .isThrownBy(builder::build)
        .withMessageContainingAll(phrases);
  }
}
