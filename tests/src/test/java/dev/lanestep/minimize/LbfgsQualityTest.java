package dev.lanestep.minimize;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.lanestep.minimize.Result.Reason;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** L-BFGS beside SciPy's L-BFGS-B at the same tolerance, as tests/scipy/record.py recorded it. */
class LbfgsQualityTest {
  private record Match(Problem problem, Result ours, int theirEvaluations, double theirValue) {
    double margin() {
      return 1e-6 * Math.abs(theirValue) + 1e-8;
    }

    /** Evaluations compare only where SciPy has not stopped short. */
    boolean isTied() {
      return ours.value() >= theirValue - margin();
    }

    double ratio() {
      return (double) ours.evaluations() / theirEvaluations;
    }
  }

  private static final List<Match> MATCHES = new ArrayList<>();

  @BeforeAll
  static void solveAll() throws IOException {
    try (InputStream file = LbfgsQualityTest.class.getResourceAsStream("scipy.csv")) {
      String text = new String(Objects.requireNonNull(file).readAllBytes(), StandardCharsets.UTF_8);
      var lines = text.lines().skip(1).iterator();
      for (Problem problem : Problems.suite()) {
        String[] row = lines.next().split(",", -1);
        assertThat(row[0]).isEqualTo(problem.name());
        MATCHES.add(
            new Match(
                problem, problem.solve(), Integer.parseInt(row[1]), Double.parseDouble(row[2])));
      }
    }
  }

  @Test
  void getsAsLowAsSciPyOnEveryProblem() {
    for (Match match : MATCHES) {
      assertThat(match.ours.value())
          .as("%s", match)
          .isLessThanOrEqualTo(match.theirValue + match.margin());
      assertThat(match.ours.reason()).as("%s", match).isIn(Reason.CONVERGED, Reason.STALLED);
    }
  }

  @Test
  void findsThePublishedMinima() {
    for (Match match : MATCHES) {
      double least = match.problem.published();
      if (!Double.isNaN(least)) {
        assertThat(match.ours.value())
            .as("%s", match)
            .isCloseTo(least, within(1e-5 * least + 5e-8));
      }
    }
  }

  @Test
  void takesNoMoreEvaluationsOverallAndAtMostHalfAsManyAgainOnAny() {
    List<Match> tied = MATCHES.stream().filter(Match::isTied).toList();
    assertThat(tied).hasSizeGreaterThan(40);
    assertThat(tied).filteredOn(match -> match.ratio() > 1.5).isEmpty();
    assertThat(tied.stream().mapToDouble(match -> Math.log(match.ratio())).sum()).isNegative();
  }

  /** The conditions for a minimum, worked out here from the function's own gradient. */
  @Test
  void randomProblemsStayWithinBoundsAndConvergeOnlyAtAMinimum() {
    for (Problem problem : Problems.random(7)) {
      Differentiable watched =
          (x, gradient) -> {
            for (int i = 0; i < x.length; i++) {
              if (!(x[i] >= problem.lower()[i] && x[i] <= problem.upper()[i] && gradient[i] == 0)) {
                throw new AssertionError(problem + " is called wrongly at index " + i);
              }
            }
            return problem.function().evaluate(x, gradient);
          };
      Result result = problem.lbfgs().minimize(watched, problem.start());
      assertThat(result.reason()).as("%s", problem).isIn(Reason.CONVERGED, Reason.STALLED);
      double[] x = result.point();
      double[] gradient = new double[x.length];
      double value = problem.function().evaluate(x, gradient);
      for (int i = 0; i < x.length; i++) {
        double penalty = problem.penalties()[i];
        value += penalty * Math.abs(x[i]);
        double up = x[i] == problem.upper()[i] ? 0 : gradient[i] + (x[i] < 0 ? -penalty : penalty);
        double down =
            x[i] == problem.lower()[i] ? 0 : (x[i] > 0 ? -penalty : penalty) - gradient[i];
        if (result.reason() == Reason.CONVERGED) {
          assertThat(Math.min(up, down)).as("%s at %s", problem, i).isGreaterThan(-1e-6);
        }
      }
      assertThat(result.value())
          .as("%s", problem)
          .isCloseTo(value, within(1e-14 * Math.abs(value)));
    }
  }
}
