package dev.lanestep.contract;

import dev.lanestep.kernel.ElementType;
import dev.lanestep.kernel.Kernels;
import dev.lanestep.kernel.SgdStep;
import dev.lanestep.kernel.Tiered;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/** Prints the fingerprint of a run that starts on scalar loops and ends on vector ones. */
final class SwitchingRun {
  /**
   * A step of NaturalGradient as it is announced at {@code build()}, so it asks for nothing new.
   */
  private static final SgdStep PLAIN = new SgdStep(0, 1, 0, false, 0);

  private SwitchingRun() {}

  public static void main(String[] args) {
    System.out.println(Fingerprint.of(SwitchingRun::awaitWarmUp));
  }

  private static void awaitWarmUp() {
    System.out.println(temperature());
    while (Thread.getAllStackTraces().keySet().stream()
        .anyMatch(thread -> thread.getName().equals("lanestep-warm-up"))) {
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(100));
    }
    System.out.println(temperature());
  }

  private static String temperature() {
    Stream<Tiered<?>> loops =
        Stream.of(
            Kernels.bfloat16(),
            Kernels.ops(ElementType.FLOAT),
            Kernels.ops(ElementType.DOUBLE),
            Kernels.rule(PLAIN, ElementType.FLOAT),
            Kernels.rule(PLAIN, ElementType.DOUBLE));
    return loops.allMatch(Tiered::isWarm) ? "warm" : "cold";
  }
}
