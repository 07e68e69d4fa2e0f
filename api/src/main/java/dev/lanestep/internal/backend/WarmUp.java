package dev.lanestep.internal.backend;

import com.sun.management.ThreadMXBean;
import dev.lanestep.internal.Daemons;
import dev.lanestep.internal.memory.ElementType;
import dev.lanestep.internal.memory.Encoding;
import dev.lanestep.internal.memory.Memory;
import dev.lanestep.kernel.Adjustments;
import dev.lanestep.kernel.Form;
import dev.lanestep.kernel.Kernel;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Gets a loop's vector kernel compiled, by running it on scratch memory on a short-lived daemon
 * thread. Vectors are objects until C2 has compiled all of a loop, so the sign of that is exact: a
 * call allocates nothing.
 */
final class WarmUp implements Runnable {
  /** Leaves the compiler to the scalar loop first, as that is what the first steps run on. */
  private static final long HEAD_START_MILLIS = 300;

  // Short bursts of calls, with pauses for the compiler that grow to 50 seconds in all.
  private static final int CALLS_PER_BURST = 200;
  private static final int MAX_BURSTS = 100;
  private static final long PAUSE_MILLIS_PER_BURST = 10;

  /** The JIT does not revise a poor compilation, but a new copy of the class gets a new one. */
  private static final int BURSTS_PER_COPY = 40;

  /** Too short for a vector, whole vectors, and many with every kind of tail. */
  private static final int[] LENGTHS = {1, 64, 639};

  private static final int ROW_WIDTH = 131;

  /** Enough for a patch of a matrix behind the largest offset. */
  private static final int ROWS = 16;

  /** A kernel that loses its code this often has a path that the JIT does not compile. */
  private static final int MAX_PROMOTIONS = 12;

  /** After this long, earlier losses no longer count. */
  private static final long STABLE_NANOS = TimeUnit.MINUTES.toNanos(1);

  private static final ScheduledThreadPoolExecutor THREAD =
      new ScheduledThreadPoolExecutor(1, new Daemons("lanestep-warm-up"));

  static {
    THREAD.setKeepAliveTime(1, TimeUnit.SECONDS);
    THREAD.allowCoreThreadTimeOut(true);
    ThreadLocalRandom.current().nextInt(); // Loaded now, rather than in the middle of a step.
  }

  private static final class Threads {
    static final ThreadMXBean BEAN = (ThreadMXBean) ManagementFactory.getThreadMXBean();
  }

  private final Loop loop;
  private final boolean possible;
  private final AtomicBoolean requested = new AtomicBoolean();
  private volatile boolean pending;

  // Of the warm-up thread alone.
  private @Nullable Kernel kernel;
  private int bursts;
  private int promotions;
  private long promotedAt;

  WarmUp(Loop loop) {
    this.loop = loop;
    boolean reachable = true;
    for (int operand = 0; operand < Form.MAX_OPERANDS; operand++) {
      int kind = Form.kind(loop.form, operand);
      reachable &= Form.isReachable(kind) && (kind != Form.ROWS || loop.example.isElementwise());
    }
    BackendChoice choice = BackendChoice.get();
    possible = reachable && choice.vector();
    pending = possible && !choice.forced();
    if (possible && choice.forced()) {
      loop.vector = newKernel();
    }
  }

  static long allocatedBytes() {
    return Threads.BEAN.getCurrentThreadAllocatedBytes();
  }

  /** Whether a vector kernel can work on the loop's memory in place. */
  boolean isPossible() {
    return possible;
  }

  /** Whether the loop may yet change from one kernel to the other. */
  boolean isPending() {
    return pending;
  }

  /** Starts, unless it has. It is called in the middle of a step, and so never fails. */
  void request() {
    if (!requested.get() && requested.compareAndSet(false, true)) {
      try {
        schedule(HEAD_START_MILLIS);
      } catch (OutOfMemoryError e) {
        requested.set(false);
      }
    }
  }

  /** The JIT has thrown the kernel's code away, so the scalar one takes over until it is back. */
  synchronized void demote() {
    if (loop.vector != null) {
      loop.vector = null;
      requested.set(false);
    }
  }

  @Override
  public void run() {
    try {
      if (kernel == null || (bursts > 0 && bursts % BURSTS_PER_COPY == 0)) {
        kernel = newKernel();
      }
      if (promotions == MAX_PROMOTIONS) {
        giveUp("its compiled code does not last", null);
      } else if (isCompiledAfterBurst(kernel)) {
        promotions = System.nanoTime() - promotedAt < STABLE_NANOS ? promotions + 1 : 1;
        promotedAt = System.nanoTime();
        bursts = 0;
        loop.vector = kernel;
      } else if (++bursts < MAX_BURSTS) {
        schedule(bursts * PAUSE_MILLIS_PER_BURST);
      } else {
        giveUp("the JIT does not compile it", null);
      }
    } catch (OutOfMemoryError e) {
      requested.set(false); // It may pass, so a later call asks again.
    } catch (Throwable e) {
      giveUp("it threw " + e, e);
    }
  }

  private Kernel newKernel() {
    return Loop.specialize(loop.example.vector(loop.form))
        .orElseThrow(
            () -> new IllegalStateException("Lanestep's class files cannot be read as resources"));
  }

  @SuppressWarnings("FutureReturnValueIgnored") // It reports its own failure.
  private void schedule(long millis) {
    THREAD.schedule(this, millis, TimeUnit.MILLISECONDS);
  }

  private void giveUp(String reason, @Nullable Throwable cause) {
    pending = false;
    BackendChoice.fallBack(
        loop.example.getClass().getSimpleName() + " in form " + Long.toHexString(loop.form),
        reason,
        cause);
  }

  private boolean isCompiledAfterBurst(Kernel candidate) throws Throwable {
    Memory[] state = new Memory[Form.MAX_OPERANDS - 2];
    Arrays.setAll(state, i -> scratch(2 + i));
    Object first = scratch(0).base;
    Object second = scratch(1).base;
    for (int call = 0, clean = 0; call < CALLS_PER_BURST; call++) {
      long before = allocatedBytes();
      for (int length : LENGTHS) {
        int at = call % 2 * 1000 + call % 16; // Folded state has two halves to show.
        candidate.run(loop.example, Adjustments.NONE, first, at, second, at, state, at, length);
      }
      clean = before >= 0 && allocatedBytes() == before ? clean + 1 : 0;
      if (clean == 16) {
        return true;
      }
    }
    return false;
  }

  private Memory scratch(int operand) {
    ElementType type = ElementType.inForm(loop.form);
    int length = ROWS * ROW_WIDTH;
    return switch (Form.kind(loop.form, operand)) {
      case Form.NATIVE -> {
        ByteBuffer bytes =
            ByteBuffer.allocateDirect(length * type.bytes).order(ByteOrder.nativeOrder());
        yield Memory.ofBuffer(
            "", type == ElementType.FLOAT ? bytes.asFloatBuffer() : bytes.asDoubleBuffer());
      }
      case Form.ROWS ->
          Memory.ofRows(
              "",
              type == ElementType.FLOAT ? new float[ROWS][ROW_WIDTH] : new double[ROWS][ROW_WIDTH]);
      case Form.PAIRED -> Encoding.BFLOAT16.allocate("", type, length, true, true)[0];
      case Form.FOLDED -> Encoding.BFLOAT16.allocate("", type, length, true)[0];
      default -> Memory.allocate(type, length);
    };
  }
}
