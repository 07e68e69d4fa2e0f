package dev.lanestep.minimize;

import static dev.lanestep.minimize.Problem.INFINITY;
import static dev.lanestep.minimize.Problem.vector;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.within;

import dev.lanestep.minimize.Result.Reason;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.DoubleUnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LbfgsTest {
  private static final Lbfgs LBFGS = Lbfgs.defaults();
  private static final Differentiable VALLEY = MoreGarbowHillstrom.rosenbrock(2).function();
  private static final double[] START = {-1.2, 1};
  private static final double[] ONES = {1, 1};

  private static Differentiable line(DoubleUnaryOperator value, DoubleUnaryOperator slope) {
    return (x, gradient) -> {
      gradient[0] = slope.applyAsDouble(x[0]);
      return value.applyAsDouble(x[0]);
    };
  }

  private static Differentiable valley(double scale, double offset, double secondSlopeFactor) {
    return (x, gradient) -> {
      double value = VALLEY.evaluate(x, gradient);
      gradient[0] *= scale;
      gradient[1] *= scale * secondSlopeFactor;
      return scale * value + offset;
    };
  }

  @ParameterizedTest
  @ValueSource(doubles = {1e-100, 1e-7, 1, 1e12, 1e100})
  void theSizeOfTheFunctionDoesNotMatter(double scale) {
    Result result = LBFGS.minimize(valley(scale, 0, 1), START);
    assertThat(result.point()).containsExactly(ONES, within(1e-3));
    assertThat(result.reason()).isIn(Reason.CONVERGED, Reason.STALLED);
    assertThat(result.evaluations()).isLessThan(100);
  }

  @Test
  void aWideBoxDoesNotThrowAFitOntoAPlateau() {
    Differentiable fit =
        Problem.squares(
                "fit",
                50,
                (x, i) ->
                    x[0].mul(x[1].mul(1 - i).exp()).add(-500 * StrictMath.exp(-0.05 * (i - 1))),
                ONES)
            .function();
    for (double maxDecay : new double[] {10, 100, Double.MAX_VALUE}) {
      Lbfgs boxed = LBFGS.withBounds(new double[2], new double[] {1000, maxDecay});
      assertThat(boxed.minimize(fit, new double[] {1000, 0.01}).point())
          .containsExactly(new double[] {500, 0.05}, within(1e-6));
    }
  }

  @Test
  void theWidestBoxDoesNotStopASteepFunction() {
    double max = Double.MAX_VALUE;
    Lbfgs boxed = LBFGS.withBounds(new double[] {-max, -max}, new double[] {max, max});
    assertThat(
            boxed.minimize(line(StrictMath::cosh, StrictMath::sinh), new double[] {60, 0}).point())
        .containsExactly(new double[2], within(1e-6));
    assertThat(boxed.minimize(valley(1e40, 0, 1), START).point())
        .containsExactly(ONES, within(1e-6));
  }

  @Test
  void slopesLeadOnWhereRoundingHidesTheValue() {
    Result result = LBFGS.minimize(valley(1, 1e12, 1), START);
    assertThat(result.reason()).isEqualTo(Reason.CONVERGED);
    assertThat(result.point()).containsExactly(ONES, within(1e-5));
  }

  @Test
  void withoutAToleranceRoundingEndsTheRun() {
    for (Problem problem : List.of(Problems.logistic(1, 10, 0.1, 1), Problems.named("Bard"))) {
      Result result = LBFGS.withTolerance(0).minimize(problem.function(), problem.start());
      assertThat(result.reason()).isEqualTo(Reason.STALLED);
      assertThat(result.evaluations()).isLessThan(300);
    }
  }

  @Test
  void everyStepMeetsTheStrongWolfeConditions() {
    List<double[]> path = new ArrayList<>(List.of(START));
    LBFGS.withProgress((steps, x) -> path.add(x.clone())).minimize(VALLEY, START);
    assertThat(path).hasSizeGreaterThan(20);
    for (int k = 1; k < path.size(); k++) {
      double[] from = path.get(k - 1);
      double[] to = path.get(k);
      double[] before = new double[2];
      double[] after = new double[2];
      double rise = VALLEY.evaluate(to, after) - VALLEY.evaluate(from, before);
      double slope = before[0] * (to[0] - from[0]) + before[1] * (to[1] - from[1]);
      assertThat(rise).isLessThan(1e-4 * slope);
      assertThat(after[0] * (to[0] - from[0]) + after[1] * (to[1] - from[1]))
          .isBetween(0.9 * slope, -0.9 * slope);
    }
  }

  @ParameterizedTest
  @ValueSource(doubles = {Double.NaN, INFINITY, -INFINITY})
  void aValueOrSlopeThatIsNotFiniteShortensTheStep(double bad) {
    DoubleUnaryOperator value = x -> 100 * x - Math.log(Math.abs(x));
    DoubleUnaryOperator slope = x -> 100 - 1 / x;
    for (Differentiable function :
        List.of(
            line(x -> x > 0 ? value.applyAsDouble(x) : bad, slope),
            line(value, x -> x > 0 ? slope.applyAsDouble(x) : bad))) {
      Result result = LBFGS.minimize(function, new double[] {0.5});
      assertThat(result.reason()).isEqualTo(Reason.CONVERGED);
      assertThat(result.point()[0]).isCloseTo(0.01, within(1e-9));
    }
  }

  @ParameterizedTest
  @ValueSource(doubles = {-1, 0, 0.01})
  void aWrongGradientFailsTheSearchAtTheBestPoint(double factor) {
    double[] least = {INFINITY};
    Differentiable wrong =
        (x, gradient) -> {
          double value = valley(1, 0, factor).evaluate(x, gradient);
          gradient[1] += 1;
          least[0] = Math.min(least[0], value);
          return value;
        };
    Result result = LBFGS.minimize(wrong, START);
    assertThat(result.reason()).isEqualTo(Reason.LINE_SEARCH_FAILED);
    assertThat(result.value()).isCloseTo(least[0], within(1e-10 * least[0]));
    assertThat(result.value()).isEqualTo(VALLEY.evaluate(result.point(), new double[2]));
    assertThat(result.toString()).contains("check the gradient");
    assertThat(LBFGS.checkGradient(wrong, START).passes()).isFalse();
    assertThat(LBFGS.checkGradient(wrong, START).component()).isEqualTo(1);
  }

  @Test
  void aRightGradientPassesTheCheck() {
    for (Problem problem : MoreGarbowHillstrom.all()) {
      for (double[] x : List.of(problem.start(), problem.solve().point())) {
        GradientCheck check = LBFGS.checkGradient(problem.function(), x);
        assertThat(check.passes()).as("%s: %s", problem, check).isTrue();
      }
    }
    assertThat(LBFGS.checkGradient(valley(1e-9, 0, 1.001), START).passes()).isFalse();
  }

  @Test
  void aFunctionWithoutAMinimumDiverges() {
    for (Differentiable function :
        List.of(line(x -> x, x -> 1), line(x -> -Math.exp(x), x -> -Math.exp(x)))) {
      Result result = LBFGS.minimize(function, new double[1]);
      assertThat(result.reason()).isEqualTo(Reason.DIVERGED);
      assertThat(result.value()).isFinite();
    }
  }

  /** Long enough for many tasks, with a minimum that has a closed form. */
  @Test
  void boundsAndPenaltiesGiveExactEdgesAndTheSameBitsOnAnyThreads() {
    int n = 50_001;
    double[] centres = vector(n, i -> 2 * StrictMath.sin(i));
    double[] lower = vector(n, i -> i % 7 == 0 ? 0.25 : i % 2 == 0 ? -1 : -INFINITY);
    double[] upper = vector(n, i -> i % 5 == 0 ? 0.25 : INFINITY);
    double[] penalties = vector(n, i -> i % 3);
    Differentiable bowl =
        (x, gradient) -> {
          double sum = 0;
          for (int i = 0; i < n; i++) {
            gradient[i] = (1 + i % 11) * (x[i] - centres[i]);
            sum += gradient[i] * (x[i] - centres[i]) / 2;
          }
          return sum;
        };
    Lbfgs lbfgs = LBFGS.withBounds(lower, upper).withL1(penalties);
    Result result = lbfgs.minimize(bowl, vector(n, i -> 1));
    assertThat(result.reason()).isEqualTo(Reason.CONVERGED);
    for (int i = 0; i < n; i++) {
      double size = Math.max(0, Math.abs(centres[i]) - penalties[i] / (1 + i % 11));
      double least = Math.min(Math.max(Math.copySign(size, centres[i]), lower[i]), upper[i]);
      boolean onEdge = (least == 0 && penalties[i] > 0) || least == lower[i] || least == upper[i];
      assertThat(Math.abs(result.point()[i] - least)).isLessThanOrEqualTo(onEdge ? 0 : 1e-6);
    }
    assertThat(lbfgs.withThreads(1).minimize(bowl, vector(n, i -> 1)).point())
        .isEqualTo(result.point());
  }

  /** CI runs this on every back end, width and JDK. */
  @Test
  void theBitsAreTheSameEverywhere() {
    Problem problem = Problems.obstacle(70).penalized("", i -> 1e-3);
    Result result = problem.lbfgs().withMaxSteps(40).minimize(problem.function(), problem.start());
    assertThat(Arrays.hashCode(result.point())).isEqualTo(2113326839);
  }

  @Test
  void centralDifferencesStayWithinTheBounds() {
    long[] calls = {0};
    Result result =
        LBFGS
            .withBounds(new double[] {-2, -2, 3}, new double[] {0.5, 2, 3})
            .minimize(
                x -> {
                  calls[0]++;
                  assertThat(x[0]).isBetween(-2.0, 0.5);
                  assertThat(x[2]).isEqualTo(3);
                  return VALLEY.evaluate(Arrays.copyOf(x, 2), new double[2]);
                },
                new double[] {-1.2, 1, 0});
    assertThat(result.reason()).isEqualTo(Reason.CONVERGED);
    assertThat(result.point()).containsExactly(new double[] {0.5, 0.25, 3}, within(1e-7));
    assertThat(result.evaluations()).isEqualTo(calls[0]);
  }

  @Test
  void differencesThatRoundingSwallowsAreNotConvergence() {
    assertThat(LBFGS.minimize(x -> 1e15 + (x[0] - 3) * (x[0] - 3), new double[1]).reason())
        .isEqualTo(Reason.STALLED);
  }

  @ParameterizedTest
  @ValueSource(doubles = {1, 100, 1e4, 1e6})
  void slopesThatAFloatHidesAreNotConvergence(double offset) {
    Result result =
        LBFGS.minimize(x -> (float) (offset + VALLEY.evaluate(x, new double[2])), START);
    assertThat(result.reason()).as("%s", result).isNotEqualTo(Reason.CONVERGED);
  }

  @Test
  void widerDifferencesLeaveARealMinimumConverged() {
    Lbfgs lbfgs = LBFGS.withTolerance(1e-6);
    assertThat(
            List.of(
                lbfgs.minimize(x -> 100 + VALLEY.evaluate(x, new double[2]), START),
                lbfgs.minimize(x -> Math.exp(x[0]) - x[0], new double[2]),
                lbfgs.minimize(x -> Math.pow(Math.max(0, x[0]), 2), new double[] {-1e-3}),
                lbfgs.withL1(1).minimize(x -> (float) (100 + x[0] / 8), new double[1]),
                lbfgs
                    .withBounds(new double[2], ONES)
                    .minimize(x -> (float) (100 + x[0] / 8), new double[2])))
        .extracting(Result::reason)
        .containsOnly(Reason.CONVERGED);
  }

  @Test
  void callbacksMayWriteToThePoint() {
    Differentiable scribbling =
        (x, gradient) -> {
          double value = VALLEY.evaluate(x, gradient);
          Arrays.fill(x, Double.NaN);
          return value;
        };
    Progress clearing =
        (steps, x) -> {
          Arrays.fill(x, 0);
          return true;
        };
    assertThat(LBFGS.withProgress(clearing).minimize(scribbling, START).point())
        .isEqualTo(LBFGS.minimize(VALLEY, START).point());
  }

  @Test
  void stopsAsAMinimizerDoes() {
    Result stopped = LBFGS.withProgress((steps, x) -> steps < 3).minimize(VALLEY, START);
    Result limited = LBFGS.withMaxSteps(3).minimize(VALLEY, START);
    assertThat(stopped.reason()).isEqualTo(Reason.STOPPED);
    assertThat(limited.reason()).isEqualTo(Reason.STEP_LIMIT);
    assertThat(stopped.point()).isEqualTo(limited.point());
    assertThat(LBFGS.minimize(VALLEY, ONES).toString())
        .isEqualTo("CONVERGED after 0 steps at [1.0, 1.0], with the value 0.0");
    assertThat(LBFGS.withL1(1).minimize((x, gradient) -> 5, new double[0]).value()).isEqualTo(5);
  }

  @Test
  void minimizesTheMeanOfASum() {
    FiniteSum sum =
        FiniteSum.withValues(
            5,
            (i, x, total) -> {
              total[0] += 2 * (x[0] - i);
              return (x[0] - i) * (x[0] - i);
            });
    assertThat(LBFGS.minimize(sum, new double[1]).value()).isCloseTo(2, within(1e-12));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> LBFGS.minimize(new FiniteSum(1, (i, x, total) -> {}), START))
        .withMessageContaining("withValues");
  }

  @Test
  void refusesMistakes() {
    refuses("index 0", () -> LBFGS.withBounds(ONES, START));
    refuses("index 1", () -> LBFGS.withBounds(new double[] {0, Double.NaN}, ONES));
    refuses("1 lower bounds", () -> LBFGS.withBounds(new double[1], ONES));
    refuses("bounds for 2", () -> LBFGS.withBounds(START, ONES).minimize(VALLEY, new double[3]));
    refuses("penalties for 2", () -> LBFGS.withL1(ONES).minimize(VALLEY, new double[3]));
    refuses("-1", () -> LBFGS.withL1(-1));
    refuses("index 0", () -> LBFGS.withL1(START));
    refuses("history", () -> LBFGS.withHistory(0));
    refuses(
        "start", () -> LBFGS.withBounds(START, ONES).minimize(VALLEY, new double[] {INFINITY, 0}));
    refuses("value is NaN", () -> LBFGS.minimize((x, gradient) -> Double.NaN, START));
    refuses("norm NaN", () -> LBFGS.minimize(line(x -> 0, x -> Double.NaN), START));
  }

  private static void refuses(String cause, Runnable mistake) {
    assertThatIllegalArgumentException().isThrownBy(mistake::run).withMessageContaining(cause);
  }
}
