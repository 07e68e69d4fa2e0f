package dev.lanestep.internal.lbfgs;

import dev.lanestep.internal.checkpoint.CallerMetadata;
import dev.lanestep.internal.safetensors.Header;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A solver's checkpoint, and how it is matched with the run that goes on. */
public final class SavedSolver {
  // Sums in another order differ by less than these shares of the value and of the gradient.
  private static final double VALUE_MARGIN = 1e-6;
  private static final double GRADIENT_MARGIN = 1e-4;

  private final VectorFile file;
  private final List<String> changes = new ArrayList<>();

  public SavedSolver(Path path) throws IOException {
    file = VectorFile.read(path);
  }

  /**
   * Replaces a file atomically.
   *
   * @param tolerance as it is to be shown, should it change
   */
  public static void save(Path path, Solver solver, String tolerance, Map<String, String> callers)
      throws IOException {
    Position position = solver.position;
    Map<String, String> fields = options(solver.problem, tolerance);
    fields.put("steps", Long.toString(solver.steps));
    fields.put("evaluations", Long.toString(solver.evaluations));
    fields.put("idle steps", Long.toString(solver.idleSteps));
    Map<String, double[]> vectors = new LinkedHashMap<>();
    vectors.put("weights/x", position.point);
    vectors.put("gradient", position.gradient);
    vectors.put("values", new double[] {solver.loss, solver.lowestValue});
    vectors.put("slopes", new double[] {solver.firstSlope, solver.lowestSteepness});
    vectors.put("scale", new double[] {position.curvature.scale()});
    vectors.put("diagonal", position.curvature.diagonal());
    vectors.put("gram", position.curvature.gram());
    for (int i = 0; i < position.history.size(); i++) {
      vectors.put("history." + i, position.history.get(i));
    }
    VectorFile.write(path, fields, CallerMetadata.pieces(callers), vectors);
  }

  private static Map<String, String> options(Solver.Problem problem, String tolerance) {
    Constraints constraints = problem.constraints();
    Map<String, String> options = new LinkedHashMap<>();
    options.put("lower bounds", describe(constraints.lower));
    options.put("upper bounds", describe(constraints.upper));
    options.put("L1 penalty", describe(constraints.penalties));
    options.put("history", Integer.toString(problem.maxPairs()));
    options.put("tolerance", tolerance);
    return options;
  }

  private static String describe(double @Nullable [] values) {
    if (values == null || values.length == 0) {
      return "none";
    }
    if (Arrays.stream(values).allMatch(value -> value == values[0])) {
      return Double.toString(values[0]);
    }
    long hash = 0;
    for (double value : values) {
      hash = Long.rotateLeft((hash ^ Double.doubleToLongBits(value)) * 0x9E3779B97F4A7C15L, 29);
    }
    return "an array with the hash " + Long.toHexString(hash);
  }

  /** The solver as it was saved, but for what has changed. It calls the function once. */
  public Solver resume(Solver.Problem problem, int dimensions, String tolerance)
      throws IOException {
    double[] saved = file.vector("weights/x");
    if (saved.length != dimensions) {
      throw new IOException(
          "its point has %s coordinates, and the start has %s".formatted(saved.length, dimensions));
    }
    checkInside(saved, problem.constraints());
    boolean sameEdges = true;
    for (Map.Entry<String, String> option : options(problem, tolerance).entrySet()) {
      String name = option.getKey();
      if (!file.field(name).equals(option.getValue())) {
        changes.add("%s: was %s, and is %s".formatted(name, file.field(name), option.getValue()));
        sameEdges &= name.equals("history") || name.equals("tolerance");
      }
    }
    double[] diagonal = file.vector("diagonal");
    List<double[]> history = new ArrayList<>();
    for (int i = 0; i < 2 * diagonal.length; i++) {
      history.add(file.vector("history." + i, dimensions));
    }
    double[] gram = file.vector("gram", Curvature.triangle(history.size()));
    Curvature curvature = new Curvature(file.vector("scale", 1)[0], diagonal, gram);
    Solver solver = new Solver(problem, saved, history, sameEdges ? curvature : Curvature.NONE);
    if (!solver.isFinite()) {
      throw new IOException("the function is not finite at the point where the run would go on");
    }
    double[] values = file.vector("values", 2);
    double[] slopes = file.vector("slopes", 2);
    compare(solver, values[0], slopes[0]);
    solver.steps = count("steps");
    solver.evaluations = count("evaluations");
    solver.firstSlope = slopes[0] > 0 ? slopes[0] : solver.firstSlope;
    if (sameEdges) {
      solver.idleSteps = count("idle steps");
      solver.lowestValue = values[1];
      solver.lowestSteepness = slopes[1];
    }
    return solver;
  }

  /** The function is never called outside the bounds, so there it could not be compared. */
  private static void checkInside(double[] point, Constraints constraints) throws IOException {
    for (int i = 0; i < point.length; i++) {
      if (constraints.clamp(i, point[i]) != point[i]) {
        throw new IOException(
            "its point is outside the bounds, with %s at index %s, so the function cannot be"
                    .formatted(point[i], i)
                + " compared; widen the bounds, or start from its weights/x and name another file");
      }
    }
  }

  private void compare(Solver solver, double loss, double firstSlope) throws IOException {
    double[] gradient = solver.position.gradient;
    double[] gap = file.vector("gradient", gradient.length);
    double size = Math.max(firstSlope, Position.norm(gap));
    Arrays.setAll(gap, i -> gap[i] - gradient[i]);
    // A value may be near 0 by cancellation, so the margin has a floor that does not depend on it.
    double floor = LineSearch.NOISE * size * Position.norm(solver.point());
    String advice = "; for a new run, name another file";
    if (Math.abs(solver.loss - loss) > VALUE_MARGIN * Math.abs(loss) + floor) {
      throw new IOException(
          "the function differs: its value at the saved point was %s, and is %s%s"
              .formatted(loss, solver.loss, advice));
    }
    if (Position.norm(gap) > GRADIENT_MARGIN * size) {
      throw new IOException(
          "the function differs: it has another gradient at the saved point" + advice);
    }
  }

  private long count(String name) throws IOException {
    if (!file.field(name).matches("\\d{1,18}")) {
      throw Header.damaged("its number of " + name + " is not a count");
    }
    return Long.parseLong(file.field(name));
  }

  public Map<String, String> metadata() {
    return file.callers();
  }

  /** A sentence for each option that {@link #resume} found changed. */
  public List<String> changes() {
    return changes;
  }
}
