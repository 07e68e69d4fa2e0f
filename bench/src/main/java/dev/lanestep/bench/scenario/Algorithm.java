package dev.lanestep.bench.scenario;

import dev.lanestep.AdaDelta;
import dev.lanestep.AdaGrad;
import dev.lanestep.AdaMax;
import dev.lanestep.Adafactor;
import dev.lanestep.Adam;
import dev.lanestep.AdamW;
import dev.lanestep.Lamb;
import dev.lanestep.Lion;
import dev.lanestep.NAdam;
import dev.lanestep.RAdam;
import dev.lanestep.RmsProp;
import dev.lanestep.Rule;
import dev.lanestep.ScheduleFreeAdamW;
import dev.lanestep.Sgd;

/** The rules that are timed, with their default hyperparameters. */
public enum Algorithm {
  SGD(0),
  MOMENTUM(1),
  ADAGRAD(1),
  RMSPROP(1),
  ADAM(2),
  ADAMW(2),
  NADAM(2),
  RADAM(2),
  ADAMAX(2),
  ADADELTA(2),
  SCHEDULE_FREE(2),
  LION(1),
  LAMB(2),
  ADAFACTOR(0);

  public static final double RATE = 1e-3;
  public static final double MU = 0.9;
  public static final double BETA1 = 0.9;
  public static final double BETA2 = 0.999;
  public static final double LION_BETA2 = 0.99;
  public static final double RHO = 0.99;
  public static final double EPSILON = 1e-8;
  public static final double ADAGRAD_EPSILON = 1e-10;
  public static final double ADADELTA_DECAY = 0.9;
  public static final double ADADELTA_EPSILON = 1e-6;

  public final int stateArrays;

  Algorithm(int stateArrays) {
    this.stateArrays = stateArrays;
  }

  public double weightDecay() {
    return this == ADAMW ? 0.01 : 0;
  }

  public boolean suitsAnUpdater() {
    return this != SCHEDULE_FREE && isElementwise();
  }

  /** The others work on whole tensors, and have no plain loop. */
  public boolean isElementwise() {
    return this != LAMB && this != ADAFACTOR;
  }

  public Rule rule() {
    return switch (this) {
      case SGD -> Sgd.defaults();
      case MOMENTUM -> Sgd.defaults().withMomentum(MU);
      case ADAGRAD -> AdaGrad.defaults();
      case RMSPROP -> RmsProp.defaults();
      case ADAM -> Adam.defaults();
      case ADAMW -> AdamW.defaults();
      case NADAM -> NAdam.defaults();
      case RADAM -> RAdam.defaults();
      case ADAMAX -> AdaMax.defaults();
      case ADADELTA -> AdaDelta.defaults();
      case SCHEDULE_FREE -> ScheduleFreeAdamW.defaults();
      case LAMB -> Lamb.defaults();
      case ADAFACTOR -> Adafactor.defaults();
      case LION -> Lion.defaults();
    };
  }
}
