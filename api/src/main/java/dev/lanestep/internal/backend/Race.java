package dev.lanestep.internal.backend;

import java.util.concurrent.ThreadLocalRandom;

/**
 * Tells whether long calls are faster on a loop's scalar kernels. They can be: C2 aligns what it
 * vectorizes by itself, which the Vector API cannot, and before JDK 19 a copy of native memory may
 * cost less than its checks. So now and then the two halves of a real call are timed, one on each.
 * Threads share this without a lock, as a lost vote changes no result.
 */
final class Race {
  /** In a shorter call, the scalar kernel's start and end outweigh what it gains. */
  static final int LONG = 2048;

  /** The most that one vote times on each side. */
  static final int MAX_HALF = 1 << 14;

  private static final int EARLY_VOTES = 16;
  private static final int INSPECTIONS_PER_LATE_VOTE = 128;
  private static final int MAX_LEAD = 4;

  private int votes;
  private int scalarLead;

  boolean favorsScalar() {
    return scalarLead > 0;
  }

  /** Asked at each inspection of a long call. */
  boolean wantsVote() {
    return votes < EARLY_VOTES
        || ThreadLocalRandom.current().nextInt(INSPECTIONS_PER_LATE_VOTE) == 0;
  }

  void vote(long scalarNanos, long vectorNanos) {
    votes = Math.min(votes + 1, EARLY_VOTES);
    int lead = scalarLead + (scalarNanos < vectorNanos * 0.96 ? 1 : -1);
    scalarLead = Math.max(-MAX_LEAD, Math.min(MAX_LEAD, lead));
  }
}
