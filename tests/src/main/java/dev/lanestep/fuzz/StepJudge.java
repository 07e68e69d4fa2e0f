package dev.lanestep.fuzz;

import dev.lanestep.NonFinite;
import dev.lanestep.StepResult;
import dev.lanestep.reference.Interval;
import dev.lanestep.reference.ReferenceOptimizer;
import dev.lanestep.reference.ReferenceOptimizer.Verdict;
import dev.lanestep.reference.Setup.Settings;
import java.util.Objects;
import java.util.function.IntPredicate;

/** Checks how a subject's step ended, and takes the reference the same way. */
record StepJudge(Settings settings, ReferenceOptimizer reference, Inspector inspector) {
  void judge(Outcome outcome, IntPredicate used) {
    ReferenceOptimizer.Step expected = reference.nextStep(used);
    Verdict verdict = expected.verdict();
    if (verdict == Verdict.MISTAKEN
        || (verdict == Verdict.IDLE_OR_MISTAKEN && outcome.thrown() != null)) {
      outcome.mustThrow(IllegalStateException.class);
      return;
    }
    boolean throwsOnRefusal = settings.onNonFinite() == NonFinite.FAIL;
    if (throwsOnRefusal
        && (verdict == Verdict.REFUSE || verdict == Verdict.EITHER)
        && outcome.threw(ArithmeticException.class)) {
      expected.refuse();
      return;
    }
    outcome.mustReturn();
    StepResult result = (StepResult) Objects.requireNonNull(outcome.result());
    boolean allowed =
        switch (verdict) {
          case IDLE, IDLE_OR_MISTAKEN, MISTAKEN -> !result.applied();
          case APPLY -> result.applied();
          case REFUSE -> !result.applied() && !throwsOnRefusal;
          case EITHER -> result.applied() || !throwsOnRefusal;
        };
    if (!allowed) {
      throw new Mismatch("outcome", "the step gave " + result + ", but should " + verdict);
    }
    if (verdict == Verdict.IDLE || verdict == Verdict.IDLE_OR_MISTAKEN) {
      expected.idle();
      return;
    }
    if (!expected.mayReport(result.learningRate())) {
      throw new Mismatch("rate", result.learningRate() + " should be " + expected.rate());
    }
    if (result.applied()) {
      checkNorm(result.gradientNorm(), expected);
      expected.apply();
    } else {
      expected.refuse();
    }
  }

  private void checkNorm(double norm, ReferenceOptimizer.Step expected) {
    if (Double.isNaN(norm) && !settings.clips()) {
      return;
    }
    Interval allowed = expected.norm();
    if (!allowed.contains(norm)) {
      throw new Mismatch("norm", norm + " should be " + allowed);
    }
    if (!Double.isNaN(norm)) {
      inspector.inspectNorms(expected);
    }
    expected.assumeNorm(norm);
    inspector.record(norm);
  }
}
