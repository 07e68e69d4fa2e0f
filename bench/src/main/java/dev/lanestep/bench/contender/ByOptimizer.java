package dev.lanestep.bench.contender;

import dev.lanestep.AdaGrad;
import dev.lanestep.Adam;
import dev.lanestep.AdamFamily;
import dev.lanestep.EpsilonPlacement;
import dev.lanestep.Lion;
import dev.lanestep.NAdam;
import dev.lanestep.NonFinite;
import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import dev.lanestep.ParameterGroup;
import dev.lanestep.RmsProp;
import dev.lanestep.Rule;
import dev.lanestep.Sgd;
import dev.lanestep.bench.scenario.Algorithm;
import dev.lanestep.bench.scenario.Scenario;
import dev.lanestep.bench.scenario.Work;

/** Lanestep's {@link Optimizer}, with the entrant's feature in use. */
final class ByOptimizer implements Contender {
  /** Past every gradient, so that the clip costs its time and changes nothing. */
  private static final double WIDE_CLIP = 1;

  private static final double DECAY = 1e-4;

  private final Model model;
  private final Optimizer optimizer;
  private final int microBatches;

  ByOptimizer(Scenario scenario, Entrant entrant) {
    Work work = scenario.work();
    Rule rule = (entrant == Entrant.ADAMW ? Algorithm.ADAMW : scenario.algorithm()).rule();
    if (work == Work.SPARSE && rule instanceof Adam adam) {
      rule = adam.withEpsilonPlacement(EpsilonPlacement.BEFORE_CORRECTION); // As SparseAdam has it.
    }
    Optimizer.Builder builder =
        Optimizer.builder(entrant == Entrant.OPTIONS ? withEveryOption(rule) : rule)
            .learningRate(Algorithm.RATE)
            .onNonFinite(work.takesNorm() ? NonFinite.FAIL : NonFinite.UNCHECKED)
            .statePrecision(entrant.precision())
            .zeroGradients(work == Work.WHOLE || work == Work.SPARSE)
            .threads(scenario.threads());
    if (work == Work.WHOLE) {
      builder.clipNorm(Work.CLIP);
    }
    if (entrant == Entrant.CLIP_VALUE) {
      builder.clipValue(WIDE_CLIP);
    }
    if (entrant == Entrant.AVERAGED) {
      builder.averageWeights(0.999);
    }
    model = new Model(scenario, entrant);
    if (entrant == Entrant.GROUPS) {
      for (Parameter parameter : model.parameters) {
        builder.add(ParameterGroup.of(parameter).withLearningRate(Algorithm.RATE));
      }
    } else {
      builder.add(model.parameters);
    }
    optimizer = builder.build();
    microBatches = work.microBatches;
  }

  private static Rule withEveryOption(Rule rule) {
    EpsilonPlacement inside = EpsilonPlacement.INSIDE_ROOT;
    if (rule instanceof AdamFamily<?> adam) {
      return adam.withAmsGrad(true).withEpsilonPlacement(inside).withWeightDecay(DECAY);
    }
    if (rule instanceof NAdam nadam) {
      return nadam.withEpsilonPlacement(inside).withWeightDecay(DECAY);
    }
    if (rule instanceof Lion lion) {
      return lion.withWeightDecay(DECAY);
    }
    if (rule instanceof RmsProp rmsProp) {
      return rmsProp
          .withCentered(true)
          .withMomentum(Algorithm.MU)
          .withEpsilonPlacement(inside)
          .withWeightDecay(DECAY);
    }
    if (rule instanceof AdaGrad adaGrad) {
      return adaGrad.withEpsilonPlacement(inside).withWeightDecay(DECAY);
    }
    if (rule instanceof Sgd sgd) {
      boolean hasMomentum = !sgd.equals(Sgd.defaults());
      return sgd.withNesterov(hasMomentum).withRateInMomentum(true).withWeightDecay(DECAY);
    }
    return rule;
  }

  ByOptimizer afterZeros() {
    step();
    model.clear();
    for (int i = 0; i < 2000; i++) {
      step();
    }
    return this;
  }

  @Override
  public void step() {
    model.backward.run();
    for (int i = 0; i < microBatches; i++) {
      optimizer.accumulate(32);
    }
    optimizer.step();
  }

  @Override
  public void refill() {
    model.refill();
  }

  @Override
  public double weight(int index) {
    return model.lastWeights.applyAsDouble(index);
  }
}
