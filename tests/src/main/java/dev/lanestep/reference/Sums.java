package dev.lanestep.reference;

import static dev.lanestep.reference.Precision.DOUBLE;

import java.util.Arrays;
import java.util.List;

/** Means and norms, with the worst-case error of a sum taken in any order. */
public final class Sums {
  private Sums() {}

  /** The mean of {@code values} with weights above 0. */
  public static Interval weightedMean(Precision precision, double[] values, double[] weights) {
    double total = 0;
    for (double weight : weights) {
      total += weight;
    }
    double mean = 0;
    double magnitude = 0;
    double underflow = 0;
    for (int i = 0; i < values.length; i++) {
      double term = weights[i] / total * values[i];
      mean += term;
      magnitude += Math.abs(term);
      // Either a share or its product with the value may underflow.
      underflow += precision.minValue * Math.abs(values[i]) + precision.minNormal;
    }
    // Each term is rescaled and added to at most once for every other, here and in the subject.
    double error = (6 * values.length + 2) * precision.roundoff * magnitude;
    return precision.exact(mean).within(error + values.length * underflow);
  }

  /** The mean of some values that are known not to be negative. */
  static Interval meanOfPositive(List<Interval> values) {
    Precision precision = values.get(0).precision();
    double error = (values.size() + 4) * precision.roundoff;
    double low = values.stream().mapToDouble(v -> v.smallest() / values.size()).sum();
    double high = values.stream().mapToDouble(v -> v.largest() / values.size()).sum();
    return precision.between(low * (1 - error), high * (1 + error)).within(precision.minNormal);
  }

  /** The L2 norm, which is a double whatever the precision of the values. */
  public static Interval norm(List<Interval> values) {
    double roundoff = values.stream().mapToDouble(v -> v.precision().roundoff).max().orElse(0);
    double error = (values.size() + 4) * roundoff;
    double low = norm(values.stream().mapToDouble(Interval::smallest).toArray());
    double high = norm(values.stream().mapToDouble(Interval::largest).toArray());
    return DOUBLE.between(low * (1 - error), high * (1 + error)).within(DOUBLE.minNormal);
  }

  private static double norm(double[] magnitudes) {
    double largest = Arrays.stream(magnitudes).max().orElse(0);
    return largest == 0
        ? 0
        : largest
            * Math.sqrt(Arrays.stream(magnitudes).map(x -> (x / largest) * (x / largest)).sum());
  }
}
