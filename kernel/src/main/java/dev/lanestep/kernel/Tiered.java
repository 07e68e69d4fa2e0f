package dev.lanestep.kernel;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * A scalar implementation that gives way to its vector twin once the JIT has compiled that. Before
 * then a vector loop is up to a thousand times slower; as both give the same bits, the change shows
 * only in speed.
 *
 * @param <K> the interface that both implement
 */
public final class Tiered<K> {
  /** Enough calls to take the scalar twin, which is the yardstick, out of the interpreter. */
  private static final int MIN_ROUNDS = 400;

  private static final int WINS_NEEDED = 20;
  private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(30);

  /** A longer round means that the process was suspended, which says nothing about the JIT. */
  private static final long LONGEST_ROUND_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

  private final K scalar;
  private final K preferred;
  private final K cold;
  private final Map<Object, Consumer<K>> exercises = new HashMap<>();
  private volatile K current;
  private volatile boolean hopeless;

  Tiered(K scalar, K preferred) {
    this.scalar = scalar;
    this.preferred = preferred;
    this.cold = BackendChoice.get().forced() ? preferred : scalar;
    this.current = cold;
  }

  /**
   * Announces a way in which the loop will be used. C2 leaves out the branches that it has not
   * seen, which makes a loop faster; so a new use means scalar code again until it has seen that.
   *
   * @param exercise runs that use on scratch data
   */
  synchronized Tiered<K> expect(Object use, Supplier<Consumer<K>> exercise) {
    if (!exercises.containsKey(use)) {
      exercises.put(use, exercise.get());
      current = cold;
    }
    return this;
  }

  /** The implementation to call now. */
  public K get() {
    return current;
  }

  /** Whether {@link #get} returns the chosen back end's implementation. */
  public boolean isWarm() {
    return current == preferred;
  }

  /**
   * Exercises the vector twin until it keeps up with the scalar one, then switches to it. Blocks,
   * typically for a fraction of a second, and gives up if the JIT never gets there.
   */
  public void warmUp() {
    long spent = 0;
    List<Consumer<K>> uses = uses();
    int wins = 0;
    for (int round = 0; !isWarm() && !hopeless; round++) {
      // Uncompiled vector code loses by a factor of ten or more, so two is a safe line.
      long took = time(preferred, uses);
      wins = took < 2 * time(scalar, uses) ? wins + 1 : 0;
      if (wins >= WINS_NEEDED && round >= MIN_ROUNDS && !promote(uses)) {
        uses = uses();
        round = 0;
      }
      spent += Math.min(took, LONGEST_ROUND_NANOS);
      hopeless = !isWarm() && spent > PATIENCE_NANOS;
    }
  }

  private synchronized List<Consumer<K>> uses() {
    return List.copyOf(exercises.values());
  }

  /** Switches, unless a use has been announced since these were. */
  private synchronized boolean promote(List<Consumer<K>> exercised) {
    if (exercised.size() == exercises.size()) {
      current = preferred;
    }
    return isWarm();
  }

  private long time(K implementation, List<Consumer<K>> uses) {
    long start = System.nanoTime();
    for (Consumer<K> use : uses) {
      use.accept(implementation);
    }
    return System.nanoTime() - start;
  }
}
