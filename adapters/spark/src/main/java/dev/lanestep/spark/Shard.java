package dev.lanestep.spark;

import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;

/**
 * One partition's examples, for random access. They are sorted by a hash of their contents, because
 * Spark may deliver them in another order each time: after a shuffle, it does.
 */
final class Shard<T> implements Serializable {
  private static final long serialVersionUID = 1;

  private record Hashed(Object example, long hash) {}

  private final Object[] examples;
  private final long digest;

  private Shard(List<Hashed> sorted) {
    this.examples = sorted.stream().map(Hashed::example).toArray();
    this.digest = sorted.stream().mapToLong(Hashed::hash).reduce(0, Hashes::combine);
  }

  static <T> Shard<T> of(Iterator<T> examples) throws IOException {
    List<Hashed> all = new ArrayList<>();
    try (ExampleHasher hasher = new ExampleHasher()) {
      while (examples.hasNext()) {
        T example = examples.next();
        Hashed hashed = new Hashed(example, hasher.hash(example));
        if (!all.isEmpty()) {
          refuseReuse(all.get(all.size() - 1), hashed);
        }
        all.add(hashed);
      }
    }
    all.sort(Comparator.comparingLong(Hashed::hash));
    return new Shard<>(all);
  }

  /** Hadoop's readers refill one object, so that every cached example would be the last. */
  private static void refuseReuse(Hashed previous, Hashed next) {
    if (previous.example == next.example && previous.hash != next.hash) {
      throw new IllegalArgumentException(
          "the RDD reuses one object for different examples; map each to a copy");
    }
  }

  int size() {
    return examples.length;
  }

  long digest() {
    return digest;
  }

  @SuppressWarnings("unchecked") // They all came from an iterator of T.
  T get(int index) {
    return (T) examples[index];
  }
}
