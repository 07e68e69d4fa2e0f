package dev.lanestep.spark;

import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.stream.LongStream;

/**
 * One partition's examples, for random access. They are sorted by a hash of their contents, because
 * Spark may deliver them in another order each time: after a shuffle, it does.
 */
final class Shard<T> implements Serializable {
  private static final long serialVersionUID = 1;

  private record Hashed(Object example, long hash) {}

  private final Object[] examples;
  private final long[] hashes;
  private final long digest;

  private Shard(List<Hashed> sorted) {
    this.examples = sorted.stream().map(Hashed::example).toArray();
    this.hashes = sorted.stream().mapToLong(Hashed::hash).toArray();
    this.digest = Arrays.stream(hashes).reduce(0, Hashes::combine);
  }

  static <T> Shard<T> of(Iterator<T> examples) throws IOException {
    List<Hashed> all = new ArrayList<>();
    try (ExampleHasher hasher = new ExampleHasher()) {
      while (examples.hasNext()) {
        T example = examples.next();
        all.add(new Hashed(example, hasher.hash(example)));
      }
      for (Hashed read : all) {
        refuseIfChanged(read, hasher);
      }
    }
    all.sort(Comparator.comparingLong(Hashed::hash));
    return new Shard<>(all);
  }

  /** Hadoop's readers refill one buffer, which may lie anywhere inside an example. */
  private static void refuseIfChanged(Hashed read, ExampleHasher hasher) throws IOException {
    if (hasher.hash(read.example) != read.hash) {
      throw new IllegalArgumentException(
          "an example changed while later ones were read, as the RDD reuses one object or buffer;"
              + " map each example to a copy, with copyBytes() in place of Hadoop's getBytes()");
    }
  }

  int size() {
    return examples.length;
  }

  long digest() {
    return digest;
  }

  long hash(int index) {
    return hashes[index];
  }

  /** The size, the digest and then the words of a {@link Census}. */
  long[] describe() {
    return LongStream.concat(LongStream.of(size(), digest), Census.of(hashes).words()).toArray();
  }

  @SuppressWarnings("unchecked") // They all came from an iterator of T.
  T get(int index) {
    return (T) examples[index];
  }
}
