package dev.lanestep.minimize;

import static dev.lanestep.minimize.Dual.sum;
import static dev.lanestep.minimize.Problem.squares;
import static dev.lanestep.minimize.Problem.vector;
import static java.lang.StrictMath.exp;

import java.util.List;

/**
 * Sums of squares from Moré, Garbow and Hillstrom, "Testing unconstrained optimization software"
 * (1981), with their standard starts and minima. Residuals count from 1, and coordinates from 0.
 */
final class MoreGarbowHillstrom {
  private static final int N = 10;
  private static final double H = 1.0 / (N + 1);

  private static final double[] BEALE = {1.5, 2.25, 2.625};
  private static final double[] BARD = {
    .14, .18, .22, .25, .29, .32, .35, .39, .37, .58, .73, .96, 1.34, 2.10, 4.39
  };
  private static final double[] GAUSSIAN = {.3989, .3521, .2420, .1295, .0540, .0175, .0044, .0009};
  private static final double[] MEYER = {
    34780, 28610, 23650, 19630, 16370, 13720, 11540, 9744, 8261, 7030, 6005, 5147, 4427, 3820, 3307,
    2872
  };
  private static final double[] KOWALIK_Y = {
    .1957, .1947, .1735, .1600, .0844, .0627, .0456, .0342, .0323, .0235, .0246
  };
  private static final double[] KOWALIK_U = {4, 2, 1, .5, .25, .167, .125, .1, .0833, .0714, .0625};
  private static final double[] OSBORNE = {
    .844, .908, .932, .936, .925, .908, .881, .850, .818, .784, .751, .718, .685, .658, .628, .603,
    .580, .558, .538, .522, .506, .490, .478, .467, .457, .448, .438, .431, .424, .420, .414, .411,
    .406
  };

  private MoreGarbowHillstrom() {}

  static List<Problem> all() {
    double[] parabola = vector(N, j -> (j + 1) * H * ((j + 1) * H - 1));
    return List.of(
        rosenbrock(2),
        squares("Freudenstein and Roth", MoreGarbowHillstrom::freudenstein, .5, -2).least(48.9842),
        squares("Powell badly scaled", MoreGarbowHillstrom::powellScaled, 0, 1).least(0),
        squares("Brown badly scaled", MoreGarbowHillstrom::brownScaled, 1, 1).least(0),
        squares("Beale", 3, (x, i) -> x[0].mul(x[1].pow(i).add(-1)).add(BEALE[i - 1]), 1, 1)
            .least(0),
        squares("Jennrich and Sampson", 10, MoreGarbowHillstrom::jennrich, .3, .4).least(124.362),
        squares("helical valley", MoreGarbowHillstrom::helix, -1, 0, 0).least(0),
        squares("Bard", 15, MoreGarbowHillstrom::bard, 1, 1, 1).least(8.21487e-3),
        squares("Gaussian", 15, MoreGarbowHillstrom::gaussian, .4, 1, 0).least(1.12793e-8),
        squares("Meyer", 16, MoreGarbowHillstrom::meyer, .02, 4000, 250).least(87.9458),
        squares("Gulf", 99, MoreGarbowHillstrom::gulf, 5, 2.5, .15).least(0),
        squares("Box", 10, MoreGarbowHillstrom::box, 0, 10, 20).least(0),
        powell(4),
        squares("Wood", MoreGarbowHillstrom::wood, -3, -1, -3, -1).least(0),
        squares("Kowalik and Osborne", 11, MoreGarbowHillstrom::kowalik, .25, .39, .415, .39)
            .least(3.07505e-4),
        squares("Brown and Dennis", 20, MoreGarbowHillstrom::dennis, 25, 5, -5, -1).least(85822.2),
        squares("Osborne 1", 33, MoreGarbowHillstrom::osborne, .5, 1.5, -1, .01, .02)
            .least(5.46489e-5),
        squares("Biggs EXP6", 13, MoreGarbowHillstrom::biggs, 1, 2, 1, 1, 1, 1).least(5.65565e-3),
        squares("Watson", 31, MoreGarbowHillstrom::watson, new double[6]).least(2.28767e-3),
        rosenbrock(N),
        powell(12),
        squares("penalty 1", N + 1, MoreGarbowHillstrom::penalty1, vector(N, j -> j + 1))
            .least(7.08765e-5),
        squares("penalty 2", 2 * N, MoreGarbowHillstrom::penalty2, vector(N, j -> .5))
            .least(2.93660e-4),
        squares(
                "variably dimensioned",
                N + 2,
                MoreGarbowHillstrom::variable,
                vector(N, j -> 1 - (j + 1.0) / N))
            .least(0),
        squares("trigonometric", N, MoreGarbowHillstrom::trigonometric, vector(N, j -> 1.0 / N)),
        squares("Brown almost linear", N, MoreGarbowHillstrom::almostLinear, vector(N, j -> .5))
            .least(0),
        squares("boundary value", N, MoreGarbowHillstrom::boundary, parabola).least(0),
        squares("integral equation", N, MoreGarbowHillstrom::integral, parabola).least(0),
        squares("Broyden tridiagonal", N, MoreGarbowHillstrom::tridiagonal, vector(N, j -> -1))
            .least(0),
        squares("Broyden banded", N, MoreGarbowHillstrom::banded, vector(N, j -> -1)).least(0),
        squares("linear", 2 * N, MoreGarbowHillstrom::linear, vector(N, j -> 1)).least(N),
        squares("Chebyquad", 8, MoreGarbowHillstrom::chebyquad, vector(8, j -> (j + 1) / 9.0))
            .least(3.51687e-3));
  }

  static Problem rosenbrock(int n) {
    return squares(
            "Rosenbrock " + n,
            n,
            (x, i) -> i % 2 == 1 ? x[i].sub(x[i - 1].square()).mul(10) : x[i - 2].add(-1),
            vector(n, j -> j % 2 == 0 ? -1.2 : 1))
        .least(0);
  }

  private static Problem powell(int n) {
    double[] start = {3, -1, 0, 1};
    return squares(
            "Powell singular " + n,
            n,
            (x, i) ->
                switch (i % 4) {
                  case 1 -> x[i - 1].add(x[i].mul(10));
                  case 2 -> x[i].sub(x[i + 1]).mul(Math.sqrt(5));
                  case 3 -> x[i - 2].sub(x[i - 1].mul(2)).square();
                  default -> x[i - 4].sub(x[i - 1]).square().mul(Math.sqrt(10));
                },
            vector(n, j -> start[j % 4]))
        .least(0);
  }

  private static Dual[] freudenstein(Dual[] x) {
    return new Dual[] {
      x[1].mul(-1).add(5).mul(x[1]).add(-2).mul(x[1]).add(x[0]).add(-13),
      x[1].add(1).mul(x[1]).add(-14).mul(x[1]).add(x[0]).add(-29)
    };
  }

  private static Dual[] powellScaled(Dual[] x) {
    return new Dual[] {
      x[0].mul(x[1]).mul(1e4).add(-1), decay(x[0], 1).add(decay(x[1], 1)).add(-1.0001)
    };
  }

  private static Dual[] brownScaled(Dual[] x) {
    return new Dual[] {x[0].add(-1e6), x[1].add(-2e-6), x[0].mul(x[1]).add(-2)};
  }

  private static Dual jennrich(Dual[] x, int i) {
    return x[0].mul(i).exp().add(x[1].mul(i).exp()).add(-2 - 2 * i);
  }

  private static Dual[] helix(Dual[] x) {
    Dual turns = x[1].div(x[0]).atan().mul(1 / (2 * Math.PI)).add(x[0].value < 0 ? .5 : 0);
    Dual radius = x[0].square().add(x[1].square()).pow(.5);
    return new Dual[] {x[2].sub(turns.mul(10)).mul(10), radius.add(-1).mul(10), x[2]};
  }

  private static Dual bard(Dual[] x, int i) {
    Dual below = x[1].mul(16 - i).add(x[2].mul(Math.min(i, 16 - i)));
    return x[0].add(Dual.of(i).div(below)).add(-BARD[i - 1]);
  }

  private static Dual gaussian(Dual[] x, int i) {
    Dual bell = decay(x[2].add((i - 8) / 2.0).square().mul(x[1]), .5);
    return x[0].mul(bell).add(-GAUSSIAN[Math.abs(i - 8)]);
  }

  private static Dual meyer(Dual[] x, int i) {
    return x[0].mul(x[1].div(x[2].add(45 + 5 * i)).exp()).add(-MEYER[i - 1]);
  }

  private static Dual gulf(Dual[] x, int i) {
    double y = 25 + StrictMath.pow(-50 * StrictMath.log(i / 100.0), 2.0 / 3);
    return decay(x[1].add(-y).log().mul(x[2]).exp().div(x[0]), 1).add(-i / 100.0);
  }

  private static Dual box(Dual[] x, int i) {
    double t = i / 10.0;
    return decay(x[0], t).sub(decay(x[1], t)).sub(x[2].mul(exp(-t) - exp(-10 * t)));
  }

  private static Dual[] wood(Dual[] x) {
    return new Dual[] {
      x[1].sub(x[0].square()).mul(10),
      x[0].add(-1),
      x[3].sub(x[2].square()).mul(Math.sqrt(90)),
      x[2].add(-1),
      x[1].add(x[3]).add(-2).mul(Math.sqrt(10)),
      x[1].sub(x[3]).mul(Math.sqrt(.1))
    };
  }

  private static Dual kowalik(Dual[] x, int i) {
    double u = KOWALIK_U[i - 1];
    Dual ratio = x[1].add(u).mul(u).div(x[2].add(u).mul(u).add(x[3]));
    return x[0].mul(ratio).add(-KOWALIK_Y[i - 1]);
  }

  private static Dual dennis(Dual[] x, int i) {
    double t = i / 5.0;
    Dual wave = x[2].add(x[3].mul(StrictMath.sin(t))).add(-StrictMath.cos(t));
    return x[0].add(x[1].mul(t)).add(-exp(t)).square().add(wave.square());
  }

  private static Dual osborne(Dual[] x, int i) {
    double t = 10 * (i - 1);
    return x[0].add(x[1].mul(decay(x[3], t))).add(x[2].mul(decay(x[4], t))).add(-OSBORNE[i - 1]);
  }

  private static Dual biggs(Dual[] x, int i) {
    double t = i / 10.0;
    Dual model =
        x[2].mul(decay(x[0], t)).sub(x[3].mul(decay(x[1], t))).add(x[5].mul(decay(x[4], t)));
    return model.add(-(exp(-t) - 5 * exp(-10 * t) + 3 * exp(-4 * t)));
  }

  private static Dual watson(Dual[] x, int i) {
    if (i >= 30) {
      return i == 30 ? x[0] : x[1].sub(x[0].square()).add(-1);
    }
    Dual slope = sum(1, x.length - 1, j -> x[j].mul(j * StrictMath.pow(i / 29.0, j - 1)));
    Dual height = sum(0, x.length - 1, j -> x[j].mul(StrictMath.pow(i / 29.0, j)));
    return slope.sub(height.square()).add(-1);
  }

  private static Dual penalty1(Dual[] x, int i) {
    return i <= N
        ? x[i - 1].add(-1).mul(Math.sqrt(1e-5))
        : sum(0, N - 1, j -> x[j].square()).add(-.25);
  }

  private static Dual penalty2(Dual[] x, int i) {
    if (i == 1 || i == 2 * N) {
      return i == 1 ? x[0].add(-.2) : sum(0, N - 1, j -> x[j].square().mul(N - j)).add(-1);
    }
    Dual gap =
        i <= N
            ? decay(x[i - 1], -.1)
                .add(decay(x[i - 2], -.1))
                .add(-exp(i / 10.0) - exp((i - 1) / 10.0))
            : decay(x[i - N], -.1).add(-exp(-.1));
    return gap.mul(Math.sqrt(1e-5));
  }

  private static Dual variable(Dual[] x, int i) {
    return i <= N ? x[i - 1].add(-1) : sum(1, N, j -> x[j - 1].add(-1).mul(j)).pow(i - N);
  }

  private static Dual trigonometric(Dual[] x, int i) {
    return sum(0, N - 1, j -> x[j].cos())
        .add(x[i - 1].cos().mul(i))
        .add(x[i - 1].sin())
        .add(-N - i);
  }

  private static Dual almostLinear(Dual[] x, int i) {
    return i < N
        ? sum(0, N - 1, j -> x[j]).add(x[i - 1]).add(-N - 1)
        : List.of(x).stream().reduce(Dual.of(1), Dual::mul).add(-1);
  }

  private static Dual boundary(Dual[] x, int i) {
    return x[i - 1].mul(2).sub(at(x, i - 1)).sub(at(x, i + 1)).add(cube(x, i).mul(H * H / 2));
  }

  private static Dual integral(Dual[] x, int i) {
    Dual sum = sum(1, N, j -> cube(x, j).mul(Math.min(i, j) * H * (1 - Math.max(i, j) * H)));
    return x[i - 1].add(sum.mul(H / 2));
  }

  private static Dual tridiagonal(Dual[] x, int i) {
    return x[i - 1].mul(-2).add(3).mul(x[i - 1]).sub(at(x, i - 1)).sub(at(x, i + 1).mul(2)).add(1);
  }

  private static Dual banded(Dual[] x, int i) {
    Dual band = sum(i - 5, i + 1, j -> j == i ? Dual.of(0) : at(x, j).mul(at(x, j).add(1)));
    return x[i - 1].mul(x[i - 1].square().mul(5).add(2)).add(1).sub(band);
  }

  private static Dual linear(Dual[] x, int i) {
    return at(x, i).sub(sum(0, N - 1, j -> x[j]).mul(1.0 / N)).add(-1);
  }

  private static Dual chebyquad(Dual[] x, int i) {
    Dual mean = sum(0, x.length - 1, j -> chebyshev(x[j].mul(2).add(-1), i)).mul(1.0 / x.length);
    return mean.add(i % 2 == 0 ? 1.0 / (i * i - 1) : 0);
  }

  private static Dual chebyshev(Dual t, int degree) {
    Dual before = Dual.of(1);
    Dual now = t;
    for (int k = 1; k < degree; k++) {
      Dual next = t.mul(now).mul(2).sub(before);
      before = now;
      now = next;
    }
    return now;
  }

  private static Dual decay(Dual rate, double time) {
    return rate.mul(-time).exp();
  }

  private static Dual cube(Dual[] x, int i) {
    return x[i - 1].add(i * H + 1).pow(3);
  }

  /** The coordinate that the paper numbers {@code i}, or 0 past either end. */
  private static Dual at(Dual[] x, int i) {
    return i >= 1 && i <= x.length ? x[i - 1] : Dual.of(0);
  }
}
