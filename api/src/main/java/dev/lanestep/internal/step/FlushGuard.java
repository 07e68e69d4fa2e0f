package dev.lanestep.internal.step;

import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Tells a harmless step with nothing accumulated from one that would ignore new gradients. Hashing
 * all gradients at every micro-batch would cost a pass, so a micro-batch takes only a sample.
 */
final class FlushGuard {
  /** The hash of each member's gradient when it was last seen, unless a micro-batch came since. */
  private long @Nullable [] seen;

  /** The plan of the last micro-batch, unless that left zeros. */
  private @Nullable Plan sampled;

  private long sample;

  void noteAccumulated(Plan plan, boolean cleared) {
    seen = null;
    sampled = cleared ? null : plan;
    sample = cleared ? 0 : plan.hashGradients(false);
  }

  void restore(long[] hashes) {
    seen = hashes;
    sampled = null;
  }

  /** Call it before members are frozen or unfrozen. What is new in the others stays new. */
  void noteFreezing(List<Member> all, Member[] changing, boolean frozen) {
    long[] hashes = seen;
    if (hashes == null) {
      hashes = isAsSampled() ? hashTraining(all) : new long[all.size()];
    }
    for (Member member : changing) {
      hashes[member.index] = frozen ? hashes[member.index] : member.hashGradient();
    }
    restore(hashes);
  }

  /** Throws if the gradients are neither zeros nor as they were last seen. */
  void check(List<Member> all) {
    long[] now = hashTraining(all);
    long[] before = seen;
    boolean same =
        before == null
            ? isAsSampled()
            : all.stream().allMatch(m -> m.frozen || now[m.index] == before[m.index]);
    if (!same && Arrays.stream(now).anyMatch(hash -> hash != 0)) {
      throw new IllegalStateException(
          "the gradients are new, but this run accumulates, so a step would ignore them; call"
              + " accumulate(1) before step(), or accumulate(0) to discard them");
    }
    restore(now);
  }

  private boolean isAsSampled() {
    if (sampled == null) {
      return false;
    }
    sampled.checkReachable();
    return sample == sampled.hashGradients(false);
  }

  private static long[] hashTraining(List<Member> all) {
    return all.stream().mapToLong(member -> member.frozen ? 0 : member.hashGradient()).toArray();
  }
}
