package dev.lanestep.minimize;

/**
 * How the examples of a finite sum are picked for each step. An immutable value: every run starts
 * again from the seed. With {@code m} examples, an epoch is {@code ceil(m / batchSize)} steps.
 */
public final class Sampling {
  private final int batchSize;
  private final boolean withReplacement;
  private final long seed;

  private Sampling(int batchSize, boolean withReplacement, long seed) {
    Require.that(batchSize >= 1, "the batch size must be at least 1", batchSize);
    this.batchSize = batchSize;
    this.withReplacement = withReplacement;
    this.seed = seed;
  }

  /** Every example at every step, in order. */
  public static Sampling fullBatch() {
    return shuffled(Integer.MAX_VALUE, 0);
  }

  /** One random example at each step: {@code random(1, seed)}. */
  public static Sampling online(long seed) {
    return random(1, seed);
  }

  /** Batches of examples that are drawn independently, and so may repeat. */
  public static Sampling random(int batchSize, long seed) {
    return new Sampling(batchSize, true, seed);
  }

  /**
   * Every example once an epoch, in a new order each time. An epoch's last batch has the examples
   * that are left, and is averaged over their number.
   */
  public static Sampling shuffled(int batchSize, long seed) {
    return new Sampling(batchSize, false, seed);
  }

  /** The most examples that a step uses; {@link Integer#MAX_VALUE} for the full batch. */
  public int batchSize() {
    return batchSize;
  }

  /** Whether examples are drawn at random, rather than once an epoch. */
  public boolean withReplacement() {
    return withReplacement;
  }

  /** The seed; 0 for the full batch. */
  public long seed() {
    return seed;
  }

  /** Whether every step uses the whole of a sum with so many examples. */
  public boolean isWhole(long examples) {
    return !withReplacement && (batchSize >= examples || batchSize == Integer.MAX_VALUE);
  }

  /** The batch of a step, counted from 0, of a sum with so many examples. */
  public Batch batch(long step, long examples) {
    if (isWhole(examples)) {
      return new Batch(Batch.Order.STORED, 0, 0, examples);
    }
    if (withReplacement) {
      return new Batch(Batch.Order.DRAWN, Batch.random(seed, step), 0, batchSize);
    }
    long perEpoch = stepsPerEpoch(examples);
    long from = step % perEpoch * batchSize;
    long to = Math.min(from + batchSize, examples);
    return new Batch(Batch.Order.SHUFFLED, Batch.random(seed, step / perEpoch), from, to);
  }

  /** The length of an epoch over so many examples. */
  public long stepsPerEpoch(long examples) {
    return isWhole(examples) ? 1 : 1 + (examples - 1) / batchSize;
  }
}
