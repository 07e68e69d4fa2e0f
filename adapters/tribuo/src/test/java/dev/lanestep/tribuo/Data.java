package dev.lanestep.tribuo;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.tribuo.Dataset;
import org.tribuo.Example;
import org.tribuo.MutableDataset;
import org.tribuo.Output;
import org.tribuo.OutputFactory;
import org.tribuo.classification.Label;
import org.tribuo.classification.LabelFactory;
import org.tribuo.impl.ArrayExample;
import org.tribuo.provenance.SimpleDataSourceProvenance;
import org.tribuo.regression.RegressionFactory;
import org.tribuo.regression.Regressor;
import org.tribuo.sequence.MutableSequenceDataset;
import org.tribuo.sequence.SequenceDataset;
import org.tribuo.sequence.SequenceExample;

/** Seeded, weighted examples: each is the centre of its class plus noise. */
final class Data {
  /** Which features an example has. Tribuo treats it as dense only if it has all. */
  enum Density {
    DENSE,
    SPARSE,
    MIXED
  }

  private static final int SEQUENCE_LENGTH = 3;

  private final Random random = new Random(1);
  private final double[][] centres;
  private final String[] names;
  private final Density density;
  private final int active;
  private final double noise;

  /** A sparse example has {@code active} of the features. */
  Data(int classes, int features, Density density, int active, double noise) {
    this.density = density;
    this.active = active;
    this.noise = noise;
    names =
        IntStream.range(0, features).mapToObj(i -> "f" + (1_000_000 + i)).toArray(String[]::new);
    centres = new double[classes][];
    for (int i = 0; i < classes; i++) {
      centres[i] = random.doubles(features, -1, 1).toArray();
    }
  }

  Dataset<Label> labelled(int size) {
    MutableDataset<Label> data = empty(new LabelFactory());
    for (int i = 0; i < size; i++) {
      data.add(labelledExample(i % centres.length, isDense()));
    }
    return data;
  }

  /** The targets are the class's number and its parity. */
  Dataset<Regressor> targeted(int size) {
    MutableDataset<Regressor> data = empty(new RegressionFactory());
    for (int i = 0; i < size; i++) {
      int kind = i % centres.length;
      Regressor target =
          new Regressor(new String[] {"number", "parity"}, new double[] {kind, kind % 2});
      data.add(example(target, kind, isDense()));
    }
    return data;
  }

  /** In a sequence, each class is followed by the next. */
  SequenceDataset<Label> sequences(int size) {
    LabelFactory factory = new LabelFactory();
    MutableSequenceDataset<Label> data = new MutableSequenceDataset<>(origin(factory), factory);
    for (int i = 0; i < size; i++) {
      boolean dense = isDense();
      List<Example<Label>> tokens = new ArrayList<>();
      for (int token = 0; token < SEQUENCE_LENGTH; token++) {
        tokens.add(labelledExample((i + token) % centres.length, dense));
      }
      data.add(new SequenceExample<>(tokens, weight()));
    }
    return data;
  }

  private Example<Label> labelledExample(int kind, boolean dense) {
    return example(new Label("class" + kind), kind, dense);
  }

  private <T extends Output<T>> Example<T> example(T output, int kind, boolean dense) {
    int[] features =
        dense
            ? IntStream.range(0, names.length).toArray()
            : random.ints(0, names.length).distinct().limit(active).sorted().toArray();
    String[] present = new String[features.length];
    double[] values = new double[features.length];
    for (int i = 0; i < features.length; i++) {
      present[i] = names[features[i]];
      double value = centres[kind][features[i]] + noise * random.nextGaussian();
      values[i] = value / Math.sqrt(features.length);
    }
    Example<T> example = new ArrayExample<>(output, present, values);
    example.setWeight(weight());
    return example;
  }

  private boolean isDense() {
    return density == Density.MIXED ? random.nextBoolean() : density == Density.DENSE;
  }

  private float weight() {
    return 0.5f + random.nextFloat();
  }

  private static <T extends Output<T>> MutableDataset<T> empty(OutputFactory<T> factory) {
    return new MutableDataset<>(origin(factory), factory);
  }

  private static <T extends Output<T>> SimpleDataSourceProvenance origin(OutputFactory<T> factory) {
    return new SimpleDataSourceProvenance("synthetic", factory);
  }
}
