package dev.lanestep.minimize;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lanestep.Adam;
import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import dev.lanestep.Rule;
import dev.lanestep.Schedule;
import dev.lanestep.Sgd;
import dev.lanestep.minimize.Result.Reason;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

final class MinimizerTest {
  /** Half the squared norm. */
  static final Objective BOWL = (x, gradient) -> System.arraycopy(x, 0, gradient, 0, x.length);

  private static final Minimizer HALVING = Minimizer.of(Sgd.defaults(), 0.5);

  @ParameterizedTest
  @MethodSource("dev.lanestep.reference.RuleTable#rulesForVectors")
  void takesTheSameStepsAsAnOptimizer(Rule rule) {
    double[] start = {1, -2, 3, 0.5, 0, 7, -4, 2, 9};
    Schedule schedule = Schedule.cosine(0.1, 0.01, 30);
    Result result =
        Minimizer.of(rule, schedule).withTolerance(1e-99).withMaxSteps(40).minimize(BOWL, start);

    double[] x = start.clone();
    double[] gradient = new double[x.length];
    Optimizer optimizer =
        Optimizer.builder(rule).learningRate(schedule).add(Parameter.of("x", x, gradient)).build();
    for (int step = 0; step < 40; step++) {
      BOWL.gradient(x, gradient);
      optimizer.step();
    }
    assertEnded(result, Reason.STEP_LIMIT, 40, x);
  }

  @Test
  void stopsOnTheLargestComponentNotTheNorm() {
    double[] start = new double[100];
    Arrays.fill(start, 1);
    assertThat(HALVING.withTolerance(0.2).minimize(BOWL, start).steps()).isEqualTo(3);
  }

  @Test
  void aComponentEqualToTheToleranceIsNotUnderIt() {
    Result result = HALVING.withTolerance(0.25).minimize(BOWL, new double[] {0, -1});
    assertEnded(result, Reason.CONVERGED, 3, 0, -0.125);
  }

  @Test
  void findsTheSteepComponentWhereverItMoves() {
    int[] steep = {4, 0, 3, 2, 2, 1, 4, 3};
    int[] calls = {0};
    Objective wandering =
        (x, gradient) -> {
          if (calls[0] < steep.length) {
            gradient[steep[calls[0]]] = -1;
          }
          calls[0]++;
        };
    assertEnded(HALVING.minimize(wandering, new double[5]), Reason.CONVERGED, 8, .5, .5, 1, 1, 1);
    assertThat(calls[0]).as("one evaluation at each point").isEqualTo(9);
  }

  @Test
  void testsTheFirstAndTheLastPoint() {
    assertEnded(HALVING.minimize(BOWL, new double[] {0}), Reason.CONVERGED, 0, 0);
    assertEnded(HALVING.minimize(BOWL, new double[0]), Reason.CONVERGED, 0);
    Minimizer brief = HALVING.withTolerance(0.3).withMaxSteps(2);
    assertEnded(brief.minimize(BOWL, new double[] {1}), Reason.CONVERGED, 2, 0.25);
    assertEnded(brief.withMaxSteps(0).minimize(BOWL, new double[] {1}), Reason.STEP_LIMIT, 0, 1);
  }

  @Test
  void theCallbackSeesEveryStepAndMayStopTheRun() {
    List<String> seen = new ArrayList<>();
    Result result =
        HALVING
            .withProgress((steps, x) -> seen.add(steps + ": " + x[0]) && steps < 3)
            .minimize(BOWL, new double[] {8});
    assertThat(seen).containsExactly("1: 4.0", "2: 2.0", "3: 1.0");
    assertEnded(result, Reason.STOPPED, 3, 1);
    assertThat(result).hasToString("STOPPED after 3 steps at [1.0]");
  }

  @Test
  void runsShareNothingAndLeaveTheStartAlone() {
    Minimizer minimizer = Minimizer.of(Adam.defaults(), 0.1).withMaxSteps(5);
    double[] start = {1, 2};
    Result first = minimizer.minimize(BOWL, start);
    assertEnded(minimizer.minimize(BOWL, start), Reason.STEP_LIMIT, 5, first.point());
    assertThat(start).containsExactly(1, 2);
  }

  @Test
  void passesOnWhatTheObjectiveThrows() {
    RuntimeException failure = new IllegalStateException("no data");
    Objective failing =
        (x, gradient) -> {
          throw failure;
        };
    assertThatThrownBy(() -> HALVING.minimize(failing, new double[1])).isSameAs(failure);
  }

  @ParameterizedTest
  @ValueSource(doubles = {Double.NaN, Double.NEGATIVE_INFINITY, -1e141})
  void refusesBadNumbers(double bad) {
    assertRefused("tolerance", () -> HALVING.withTolerance(bad));
    assertRefused("rate", () -> Minimizer.of(Sgd.defaults(), bad));
    assertRefused("start", () -> HALVING.minimize(BOWL, new double[] {0, bad}));
  }

  @Test
  void refusesBadSettings() {
    assertRefused("step limit", () -> HALVING.withMaxSteps(-1));
    assertRefused("batch size", () -> Sampling.shuffled(0, 1));
    assertRefused("batch size", () -> Sampling.random(-1, 1));
    assertRefused("size", () -> new FiniteSum(0, (example, x, sum) -> {}));
    Minimizer badRule = Minimizer.of(Sgd.defaults().withMomentum(1), 0.1);
    assertRefused("momentum", () -> badRule.minimize(BOWL, new double[1]));
  }

  static void assertEnded(Result result, Reason reason, long steps, double... point) {
    assertThat(result.reason()).isEqualTo(reason);
    assertThat(result.steps()).isEqualTo(steps);
    assertThat(result.point()).containsExactly(point);
  }

  static void assertRefused(String cause, ThrowingCallable call) {
    assertThatIllegalArgumentException().isThrownBy(call).withMessageContaining(cause);
  }
}
