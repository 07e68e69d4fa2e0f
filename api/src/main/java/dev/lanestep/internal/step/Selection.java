package dev.lanestep.internal.step;

import dev.lanestep.internal.rule.RateHistory;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;

/** The members that a call works on, in the optimizer's order, with the plan of their passes. */
final class Selection {
  static final Comparator<Member> ORDER = Comparator.comparingInt(member -> member.index);

  final Member[] members;
  final Plan plan;

  /** Counted here, as counting in every member would be a pass of its own. */
  long steps;

  /** Only a sparse gradient can tell that another thread is writing it. */
  private final Gradient[] guarded;

  /** A copy of the last step's norms, as the next micro-batch may overwrite the plan's. */
  private final double[] norms;

  private double normScale;
  private boolean hasState;

  Selection(Member[] members, Plan plan) {
    this.members = members;
    this.plan = plan;
    this.norms = new double[plan.norms.length];
    List<Gradient> sparse = new ArrayList<>();
    for (Member member : members) {
      if (member.tensor.gradient instanceof SparseGradient) {
        sparse.add(member.tensor.gradient);
      }
    }
    this.guarded = sparse.toArray(new Gradient[0]);
  }

  /** New state is what a member without any stands for, so a failure here changes nothing. */
  void allocateState() {
    for (int i = 0; !hasState && i < members.length; i++) {
      members[i].keepState(members[i].state());
    }
    hasState = true;
  }

  /** State that starts as the weights must be of those that its first step finds. */
  void dropUnusedState() {
    for (int i = 0; steps == 0 && i < members.length; i++) {
      if (members[i].steps == 0) {
        members[i].dropState();
        hasState = false;
      }
    }
  }

  RateHistory historyOf(Member member) {
    return plan.groupOf[Arrays.binarySearch(members, member, ORDER)].history;
  }

  void countStep() {
    steps++;
    for (StepGroup group : plan.groups) {
      group.countStep();
    }
  }

  /** Keeps the norms that the plan has measured, and what they are to be multiplied by. */
  void keepNorms(double scale) {
    System.arraycopy(plan.norms, 0, norms, 0, norms.length);
    normScale = scale;
  }

  double keptNorm(Member member) {
    int i = Arrays.binarySearch(members, member, ORDER);
    return i < 0 ? 0 : Norms.combine(norms, plan.firstChunk[i], plan.firstChunk[i + 1]) * normScale;
  }

  /** Throws unless this thread can use all the memory, and keeps others from it where it can. */
  void enter() {
    plan.checkReachable();
    int entered = 0;
    try {
      for (; entered < guarded.length; entered++) {
        guarded[entered].enter();
      }
    } finally {
      if (entered < guarded.length) {
        leave(entered);
      }
    }
  }

  void leave() {
    leave(guarded.length);
  }

  private void leave(int entered) {
    for (int i = 0; i < entered; i++) {
      guarded[i].leave();
    }
  }
}
