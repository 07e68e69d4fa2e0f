package dev.lanestep.bench;

import dev.lanestep.AdaGrad;
import dev.lanestep.Adam;
import dev.lanestep.AdamW;
import dev.lanestep.Lion;
import dev.lanestep.NAdam;
import dev.lanestep.RmsProp;
import dev.lanestep.Rule;
import dev.lanestep.Sgd;

/** The rules that are timed, with their default hyperparameters. */
enum Algorithm {
  SGD(0),
  MOMENTUM(1),
  ADAGRAD(1),
  RMSPROP(1),
  ADAM(2),
  ADAMW(2),
  NADAM(2),
  LION(1);

  static final double RATE = 1e-3;
  static final double MU = 0.9;
  static final double BETA1 = 0.9;
  static final double BETA2 = 0.999;
  static final double LION_BETA2 = 0.99;
  static final double RHO = 0.99;
  static final double EPSILON = 1e-8;
  static final double ADAGRAD_EPSILON = 1e-10;

  final int stateArrays;

  Algorithm(int stateArrays) {
    this.stateArrays = stateArrays;
  }

  double weightDecay() {
    return this == ADAMW ? 0.01 : 0;
  }

  Rule rule() {
    return switch (this) {
      case SGD -> Sgd.defaults();
      case MOMENTUM -> Sgd.defaults().withMomentum(MU);
      case ADAGRAD -> AdaGrad.defaults();
      case RMSPROP -> RmsProp.defaults();
      case ADAM -> Adam.defaults();
      case ADAMW -> AdamW.defaults();
      case NADAM -> NAdam.defaults();
      case LION -> Lion.defaults();
    };
  }
}
