package dev.lanestep.contract;

import dev.lanestep.kernel.AdaGradStep;
import dev.lanestep.kernel.AdamStep;
import dev.lanestep.kernel.ElementType;
import dev.lanestep.kernel.Kernels;
import dev.lanestep.kernel.RmsPropStep;
import dev.lanestep.kernel.SgdStep;
import dev.lanestep.kernel.Tiered;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Prints the fingerprint of a run that starts on scalar loops and ends on vector ones. */
final class SwitchingRun {
  private SwitchingRun() {}

  public static void main(String[] args) {
    System.out.println(Fingerprint.of(SwitchingRun::awaitWarmUp));
  }

  private static void awaitWarmUp() {
    List<Tiered<?>> loops = new ArrayList<>(List.of(Kernels.bfloat16()));
    for (ElementType<?> type : List.of(ElementType.FLOAT, ElementType.DOUBLE)) {
      loops.add(Kernels.ops(type));
      for (var steps :
          List.of(SgdStep.class, AdaGradStep.class, RmsPropStep.class, AdamStep.class)) {
        loops.add(Kernels.rule(steps, type));
      }
    }
    System.out.println(loops.stream().allMatch(Tiered::isWarm) ? "began warm" : "began cold");
    while (!loops.stream().allMatch(Tiered::isWarm)) {
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(20));
    }
  }
}
