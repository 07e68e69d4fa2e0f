package dev.lanestep.bench.scenario;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/**
 * One row of the comparison.
 *
 * @param shape as {@link Shapes#of} reads it; for sparse work, the rows of the table
 */
public record Scenario(Work work, Algorithm algorithm, String shape, int threads) {
  public static Scenario parse(String id) {
    String[] parts = id.toUpperCase(Locale.ROOT).split("/", -1);
    return new Scenario(
        Work.valueOf(parts[0]),
        Algorithm.valueOf(parts[1]),
        parts[2].toLowerCase(Locale.ROOT),
        Integer.parseInt(parts[3]));
  }

  public String id() {
    return (work + "/" + algorithm + "/" + shape + "/" + threads).toLowerCase(Locale.ROOT);
  }

  public List<int[]> shapes() {
    return Shapes.of(shape);
  }

  public int[] lengths() {
    return shapes().stream()
        .mapToInt(sizes -> Arrays.stream(sizes).reduce(1, Math::multiplyExact))
        .toArray();
  }

  public Scenario withShape(String other) {
    return new Scenario(work, algorithm, other, threads);
  }

  /** The size of the model. */
  public long weights() {
    return Arrays.stream(lengths()).asLongStream().sum()
        * (work == Work.SPARSE ? Data.SPARSE_WIDTH : 1);
  }

  /** The weights that one call updates. */
  public long elements() {
    return work == Work.SPARSE ? Data.SPARSE_ROWS * Data.SPARSE_WIDTH : weights();
  }
}
