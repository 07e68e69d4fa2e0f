package dev.lanestep.kernel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.sun.management.ThreadMXBean;
import dev.lanestep.kernel.vector.Lanes;
import java.lang.management.ManagementFactory;
import java.util.concurrent.TimeUnit;

/** Reaches each implementation of a loop directly, whichever back end this JVM has chosen. */
final class Twins {
  static final boolean HAS_VECTOR_API =
      ModuleLayer.boot().findModule("jdk.incubator.vector").isPresent();

  /** Three of the widest vectors, and a tail. */
  static final int MAX_LENGTH = 3 * ArrayOps.PARTIALS + 3;

  /** Leaves more than a vector of sentinels behind the longest run at the largest offset. */
  static final int ROOM = MAX_LENGTH + 2 * ArrayOps.PARTIALS;

  private Twins() {}

  static Object scalar(String name) {
    return load("scalar.Scalar" + name);
  }

  static Object lockstep(String name) {
    return load("scalar.Lockstep" + name);
  }

  /** Skips the test in a JVM without the Vector API; ChosenBackendTest pins which JVM it is. */
  static Object vector(String name) {
    assumeTrue(HAS_VECTOR_API, "the Vector API is not loaded");
    return load("vector.Vector" + name);
  }

  static int lanes(ElementType<?> type) {
    return Lanes.bits() / (type == ElementType.FLOAT ? Float.SIZE : Double.SIZE);
  }

  /**
   * Repeats the calls until they allocate nothing. Vectors are objects in the interpreter and under
   * C1, so that happens only once C2 has compiled the loop.
   */
  static void compile(Runnable calls) {
    long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(1);
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    long garbage;
    do {
      long before = threads.getCurrentThreadAllocatedBytes();
      calls.run();
      garbage = threads.getCurrentThreadAllocatedBytes() - before;
    } while (garbage > 0 && System.nanoTime() < deadline);
    assertThat(garbage).as("bytes allocated by a loop that should be compiled").isZero();
  }

  private static Object load(String name) {
    try {
      return Class.forName("dev.lanestep.kernel." + name).getConstructor().newInstance();
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(name, e);
    }
  }
}
