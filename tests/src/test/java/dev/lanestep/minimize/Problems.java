package dev.lanestep.minimize;

import static dev.lanestep.minimize.Problem.INFINITY;
import static dev.lanestep.minimize.Problem.vector;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** The problems on which L-BFGS is compared with SciPy. */
final class Problems {
  private Problems() {}

  static List<Problem> suite() {
    List<Problem> all = new ArrayList<>(MoreGarbowHillstrom.all());
    Problem rosenbrock = MoreGarbowHillstrom.rosenbrock(2);
    all.add(rosenbrock.within("cut off", i -> -INFINITY, i -> i == 0 ? 0.5 : INFINITY));
    all.add(rosenbrock.within("in a roomy box", i -> -2, i -> 2));
    all.add(
        MoreGarbowHillstrom.rosenbrock(10)
            .within("partly fixed", i -> i == 3 ? 2 : -1, i -> i == 3 ? 2 : 0.3 * i));
    all.add(named("Wood").within("below 0", i -> -100, i -> i == 0 ? 0 : 10));
    all.add(
        named("Box").within("in a box", i -> i == 1 ? 5 : 0, i -> i == 0 ? 2 : i == 1 ? 9.5 : 20));
    all.add(named("Watson").within("above 0", i -> 0, i -> INFINITY));
    all.add(named("Chebyquad").within("in a box", i -> 0.1, i -> 0.8));
    all.add(obstacle(30));
    all.add(leastSquares(1, 60).within("above 0", i -> 0, i -> INFINITY));
    all.add(leastSquares(2, 60).penalized("with L1", i -> 0.05));
    Problem logistic = logistic(3, 40, 0, 1);
    all.add(logistic(3, 40, 1e-3, 1));
    all.add(logistic(4, 10, 1e-3, 100));
    all.add(logistic.penalized("with L1", i -> i == 0 ? 0 : 0.01));
    all.add(logistic.penalized("with a light L1", i -> 1e-3));
    all.add(logistic.penalized("with L1", i -> 0.01).within("in a box", i -> -0.1, i -> 0.5));
    all.add(curve());
    all.add(curve().within("above 0", i -> 0, i -> INFINITY));
    return all;
  }

  /** Other starts, bounds, penalties and data, on which nothing has been tuned. */
  static List<Problem> random(long seed) {
    Random random = new Random(seed);
    List<Problem> all = new ArrayList<>();
    for (Problem problem : MoreGarbowHillstrom.all()) {
      double[] start = problem.start();
      double[] size = vector(start.length, i -> start[i] == 0 ? 1 : Math.abs(start[i]));
      double[] moved = vector(start.length, i -> start[i] + size[i] * random.nextGaussian() / 3);
      all.add(problem.from("moved", moved));
      all.add(
          problem.within(
              "in a box",
              i -> start[i] - 2 * size[i] * random.nextDouble(),
              i -> start[i] + 2 * size[i] * random.nextDouble()));
    }
    for (int size : new int[] {5, 20, 100, 300}) {
      double penalty = StrictMath.pow(10, -1 - 2 * random.nextDouble());
      Problem squares = leastSquares(random.nextLong(), size);
      all.add(squares.within("above 0", i -> 0, i -> INFINITY));
      all.add(squares.penalized("with L1", i -> penalty));
      all.add(logistic(random.nextLong(), size, penalty / 10, 10));
      all.add(logistic(random.nextLong(), size, 0, 3).penalized("with L1", i -> penalty / 3));
    }
    all.add(obstacle(10 + random.nextInt(50)));
    all.add(curve().from("moved", 10 * random.nextDouble(), 2 * random.nextDouble()));
    return all;
  }

  static Problem named(String name) {
    return MoreGarbowHillstrom.all().stream()
        .filter(p -> p.name().equals(name))
        .findAny()
        .orElseThrow();
  }

  /** Fits {@code a exp(-b t)} to {@code 500 exp(-0.05 t)}. There is a plateau at large b. */
  static Problem curve() {
    return Problem.squares(
            "curve",
            100,
            (x, i) -> x[0].mul(x[1].mul(1 - i).exp()).add(-500 * StrictMath.exp(-0.05 * (i - 1))),
            1,
            1)
        .least(0);
  }

  /** A membrane on a square grid, which a load presses against a wavy floor. */
  static Problem obstacle(int side) {
    Differentiable energy =
        (x, gradient) -> {
          double sum = 0;
          for (int i = 0; i < x.length; i++) {
            double left = i % side == 0 ? 0 : x[i - 1];
            double right = i % side == side - 1 ? 0 : x[i + 1];
            double above = i < side ? 0 : x[i - side];
            double below = i + side >= x.length ? 0 : x[i + side];
            double pull = 4 * x[i] - left - right - above - below;
            gradient[i] = pull + 10.0 / x.length;
            sum += x[i] * (pull / 2 + 10.0 / x.length);
          }
          return sum;
        };
    return Problem.of("membrane", energy, new double[side * side])
        .within(
            "on a floor",
            i ->
                0.2
                        * StrictMath.sin(9.0 * (i % side) / side)
                        * StrictMath.sin(7.0 * i / side / side)
                    - 0.3,
            i -> INFINITY);
  }

  /** The loss of one prediction, given a noisy target, and its derivative. */
  private interface Loss {
    double[] of(double prediction, double target);
  }

  static Problem leastSquares(long seed, int features) {
    Loss loss = (z, target) -> new double[] {(z - target) * (z - target) / 2, z - target};
    return regression("least squares " + features, loss, seed, features, 0, 1);
  }

  /** The features' scales spread from 1 to {@code spread}. */
  static Problem logistic(long seed, int features, double l2, double spread) {
    Loss loss =
        (z, target) -> {
          double sign = target > 0 ? 1 : -1;
          double margin = sign * z;
          return new double[] {
            Math.max(0, -margin) + StrictMath.log1p(StrictMath.exp(-Math.abs(margin))),
            -sign / (1 + StrictMath.exp(margin))
          };
        };
    String name = "logistic " + features + (l2 > 0 ? " with L2" : "");
    return regression(name, loss, seed, features, l2, spread);
  }

  /** Neighbouring features are correlated, the first is constant, and a third of them matter. */
  private static Problem regression(
      String name, Loss loss, long seed, int features, double l2, double spread) {
    Random random = new Random(seed);
    double[] truth = vector(features, j -> j % 3 == 0 ? random.nextGaussian() : 0);
    double[][] rows = new double[500][features];
    double[] targets = vector(rows.length, i -> 2 * random.nextGaussian());
    for (int i = 0; i < rows.length; i++) {
      double feature = 0;
      for (int j = 0; j < features; j++) {
        feature = 0.8 * feature + 0.6 * random.nextGaussian();
        rows[i][j] = j == 0 ? 1 : feature * StrictMath.pow(spread, j / (features - 1.0));
        targets[i] += truth[j] * (j == 0 ? 1 : feature);
      }
    }
    Differentiable mean =
        (w, gradient) -> {
          double sum = 0;
          for (int i = 0; i < rows.length; i++) {
            double prediction = 0;
            for (int j = 0; j < features; j++) {
              prediction += rows[i][j] * w[j];
            }
            double[] term = loss.of(prediction, targets[i]);
            sum += term[0] / rows.length;
            for (int j = 0; j < features; j++) {
              gradient[j] += term[1] / rows.length * rows[i][j];
            }
          }
          for (int j = 0; j < features; j++) {
            sum += l2 / 2 * w[j] * w[j];
            gradient[j] += l2 * w[j];
          }
          return sum;
        };
    return Problem.of(name, mean, new double[features]);
  }
}
