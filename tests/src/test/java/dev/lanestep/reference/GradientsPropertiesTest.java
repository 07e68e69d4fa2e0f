package dev.lanestep.reference;

import static dev.lanestep.reference.Precision.FLOAT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

import dev.lanestep.Gradients;
import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import dev.lanestep.Sgd;
import dev.lanestep.fuzz.Values;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.PropertyDefaults;
import net.jqwik.api.Provide;
import net.jqwik.api.Tuple;
import net.jqwik.api.constraints.IntRange;

@PropertyDefaults(tries = 300)
class GradientsPropertiesTest {
  @Provide
  Arbitrary<Integer> lengths() {
    return Arbitraries.frequencyOf(
        Tuple.of(6, Arbitraries.integers().between(0, 300)),
        Tuple.of(1, Arbitraries.of(4107, 4108, 4109, 8205)));
  }

  @Property(seed = "1")
  void addScaledChangesItsSliceAndNothingElse(
      @ForAll Precision precision,
      @ForAll Values kind,
      @ForAll("lengths") int length,
      @ForAll @IntRange(max = 17) int to,
      @ForAll @IntRange(max = 17) int from,
      @ForAll long seed) {
    SplittableRandom random = new SplittableRandom(seed);
    double[] before = Values.ORDINARY.draw(precision, length + 2 * to, random);
    double[] source = kind.draw(precision, length + from, random);
    double scale = random.nextDouble(-3, 3);

    double[] after = before.clone();
    if (precision == FLOAT) {
      float[] sum = narrow(before);
      Gradients.addScaled(sum, to, narrow(source), from, length, scale);
      after = widen(sum);
    } else {
      Gradients.addScaled(after, to, source, from, length, scale);
    }

    assertWithin(
        after,
        i ->
            i < to || i >= to + length
                ? precision.exact(before[i])
                : precision
                    .exact(before[i])
                    .plus(precision.exact(source[from + i - to]).times(scale)));
  }

  @Property(seed = "2")
  void weightedMeanIgnoresRowsOfNoWeightAndWhatTheMeanHeld(
      @ForAll Precision precision,
      @ForAll Values kind,
      @ForAll("lengths") int length,
      @ForAll @IntRange(min = 1, max = 9) int count,
      @ForAll long seed) {
    SplittableRandom random = new SplittableRandom(seed);
    double[] spoiled = new double[length];
    Arrays.fill(spoiled, Double.NaN);
    double[][] rows = new double[count + 1][];
    Arrays.setAll(rows, row -> row < count ? kind.draw(precision, length, random) : spoiled);
    double[] weights = random.doubles(count, 0.01, 100).toArray();

    double[] mean = spoiled.clone();
    if (precision == FLOAT) {
      float[] floats = narrow(mean);
      float[][] floatRows = Arrays.stream(rows).map(row -> narrow(row)).toArray(float[][]::new);
      Gradients.weightedMean(floats, floatRows, Arrays.copyOf(weights, count + 1));
      mean = widen(floats);
    } else {
      Gradients.weightedMean(mean, rows, Arrays.copyOf(weights, count + 1));
    }

    assertWithin(
        mean,
        i ->
            Sums.weightedMean(
                precision,
                Arrays.stream(rows, 0, count).mapToDouble(row -> row[i]).toArray(),
                weights));
  }

  @Property(seed = "3")
  void normNeitherOverflowsNorUnderflows(
      @ForAll Precision precision,
      @ForAll Values kind,
      @ForAll("lengths") int length,
      @ForAll long seed) {
    double[] values = kind.draw(precision, length, new SplittableRandom(seed));

    double norm = precision == FLOAT ? Gradients.norm(narrow(values)) : Gradients.norm(values);

    assertWithin(
        new double[] {norm},
        i -> Sums.norm(Arrays.stream(values).mapToObj(precision::exact).toList()));
    if (!Arrays.stream(values).allMatch(Double::isFinite)) {
      assertThat(norm).isNotFinite();
    }
  }

  @Property(seed = "4", tries = 30)
  void aCheckedStepReportsThatSameNorm(@ForAll("lengths") int length, @ForAll long seed) {
    float[] gradient = narrow(Values.AWKWARD.draw(FLOAT, length, new SplittableRandom(seed)));
    Optimizer optimizer =
        Optimizer.builder(Sgd.defaults())
            .learningRate(1)
            .add(Parameter.of("p", new float[length], gradient))
            .build();

    assertThat(optimizer.step().gradientNorm()).isEqualTo(Gradients.norm(gradient));
  }

  private static void assertWithin(double[] actual, IntFunction<Interval> allowed) {
    for (int i = 0; i < actual.length; i++) {
      if (!allowed.apply(i).contains(actual[i])) {
        fail("element %d is %s, but should be %s", i, actual[i], allowed.apply(i));
      }
    }
  }

  private static float[] narrow(double[] values) {
    float[] floats = new float[values.length];
    for (int i = 0; i < floats.length; i++) {
      floats[i] = (float) values[i];
    }
    return floats;
  }

  private static double[] widen(float[] values) {
    return IntStream.range(0, values.length).mapToDouble(i -> values[i]).toArray();
  }
}
