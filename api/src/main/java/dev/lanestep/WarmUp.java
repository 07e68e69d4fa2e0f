package dev.lanestep;

import dev.lanestep.kernel.Tiered;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Gets vector loops compiled on a short-lived daemon thread while scalar code does the work. */
final class WarmUp {
  /** Leaves the compiler to the scalar loop first, as that is what the first steps run on. */
  private static final long HEAD_START_MILLIS = 300;

  private static final Set<Tiered<?>> QUEUED = ConcurrentHashMap.newKeySet();
  private static final ScheduledThreadPoolExecutor THREAD =
      new ScheduledThreadPoolExecutor(1, work -> daemon(work, "lanestep-warm-up"));

  static {
    THREAD.setKeepAliveTime(1, TimeUnit.SECONDS);
    THREAD.allowCoreThreadTimeOut(true);
  }

  private WarmUp() {}

  /** Queues the loop, unless it is warm or queued, and returns it. */
  @SuppressWarnings("FutureReturnValueIgnored") // A failed warm-up leaves the scalar loop in use.
  static <K> Tiered<K> request(Tiered<K> loop) {
    if (!loop.isWarm() && QUEUED.add(loop)) {
      THREAD.schedule(() -> run(loop), HEAD_START_MILLIS, TimeUnit.MILLISECONDS);
    }
    return loop;
  }

  private static void run(Tiered<?> loop) {
    QUEUED.remove(loop);
    loop.warmUp();
  }

  static Thread daemon(Runnable work, String name) {
    Thread thread = new Thread(null, work, name, 0, /* inheritThreadLocals= */ false);
    thread.setContextClassLoader(null);
    thread.setDaemon(true);
    return thread;
  }
}
