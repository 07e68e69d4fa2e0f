package dev.lanestep.kernel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import com.sun.management.ThreadMXBean;
import dev.lanestep.internal.backend.BackendChoice;
import dev.lanestep.internal.backend.Loop;
import dev.lanestep.internal.memory.ElementType;
import dev.lanestep.internal.memory.Memory;
import dev.lanestep.kernel.derived.ProductStep;
import java.lang.management.ManagementFactory;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The matrix product is the one loop that carries vectors from an iteration to the next. */
class ProductLoopTest {
  private static final int DEPTH = 21;
  private static final Step PRODUCT = new ProductStep();

  @Tag("slow")
  @ParameterizedTest
  @EnumSource
  void itSumsInOrderBeforeAndAfterItIsCompiledAndThenAllocatesNothing(ElementType type) {
    Samples samples = new Samples(type);
    double[] left = samples.ordinary(3 + 32 * DEPTH);
    double[] right = samples.ordinary(5 + 32 * DEPTH);
    double[] expected = new double[7 + 32 * 32];
    for (int i = 0; i < 32 * 32; i++) {
      for (int k = 0; k < 32 * DEPTH; k += 32) {
        double term = samples.round(left[3 + k + i / 32] * right[5 + k + i % 32]);
        expected[7 + i] = samples.round(expected[7 + i] + term);
      }
    }
    Memory sums = Memory.allocate(type, expected.length);
    Object first = samples.array(left);
    Memory[] second = {Memory.ofArray("", samples.array(right))};
    Loop loop = Loop.of(PRODUCT, type.form);
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(1);
    boolean isLast;
    long garbage;
    do {
      isLast = loop.isVector() || !BackendChoice.get().vector();
      long before = threads.getCurrentThreadAllocatedBytes();
      loop.run(PRODUCT, sums.base, 7, first, 3, second, 5, 32 * DEPTH);
      garbage = threads.getCurrentThreadAllocatedBytes() - before;
      assertArrayEquals(expected, Samples.read(sums));
    } while ((garbage > 0 || !isLast) && System.nanoTime() < deadline);
    assertThat(isLast).as("on its last kernel").isTrue();
    assertThat(garbage).isZero();
  }
}
