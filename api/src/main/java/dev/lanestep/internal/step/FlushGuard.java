package dev.lanestep.internal.step;

/**
 * Tells a harmless step with nothing accumulated from one that would ignore new gradients. Hashing
 * all gradients at every micro-batch would cost a pass, so only such a step does that.
 */
final class FlushGuard {
  private enum Known {
    NOTHING,
    SAMPLE,
    WHOLE
  }

  private Known known = Known.NOTHING;
  private long hash;

  void noteAccumulated(Plan plan, boolean cleared) {
    known = cleared ? Known.WHOLE : Known.SAMPLE;
    hash = cleared ? 0 : plan.hashGradients(false);
  }

  void forget() {
    known = Known.NOTHING;
  }

  /** Throws if the gradients are neither zeros nor as they were last seen. */
  void check(Plan plan) {
    long whole = plan.hashGradients(true);
    if (whole != 0
        && known != Known.NOTHING
        && hash != (known == Known.WHOLE ? whole : plan.hashGradients(false))) {
      throw new IllegalStateException(
          "the gradients are new, but this run accumulates, so a step would ignore them; call"
              + " accumulate(1) before step(), or accumulate(0) to discard them");
    }
    known = Known.WHOLE;
    hash = whole;
  }
}
