package dev.lanestep.dl4j;

import org.nd4j.linalg.learning.config.AMSGrad;
import org.nd4j.linalg.learning.config.AdaDelta;
import org.nd4j.linalg.learning.config.AdaGrad;
import org.nd4j.linalg.learning.config.AdaMax;
import org.nd4j.linalg.learning.config.Adam;
import org.nd4j.linalg.learning.config.IUpdater;
import org.nd4j.linalg.learning.config.Nadam;
import org.nd4j.linalg.learning.config.Nesterovs;
import org.nd4j.linalg.learning.config.RmsProp;

/** The updaters that Lanestep stands in for, as DL4J's own. */
public enum Kind {
  ADAM,
  AMSGRAD,
  ADAGRAD,
  RMSPROP,
  NESTEROVS,
  ADAMAX,
  NADAM,
  ADADELTA;

  IUpdater defaults() {
    return switch (this) {
      case ADAM -> new Adam();
      case AMSGRAD -> new AMSGrad();
      case ADAGRAD -> new AdaGrad();
      case RMSPROP -> new RmsProp();
      case NESTEROVS -> new Nesterovs();
      case ADAMAX -> new AdaMax();
      case NADAM -> new Nadam();
      case ADADELTA -> new AdaDelta();
    };
  }

  /** No setting at its default, and an epsilon so large that its placement shows. */
  IUpdater unusual() {
    return switch (this) {
      case ADAM -> new Adam(0.03, 0.8, 0.9, 1e-3);
      case AMSGRAD -> new AMSGrad(0.03, 0.7, 0.8, 1e-3);
      case ADAGRAD -> new AdaGrad(0.2, 1e-3);
      case RMSPROP -> new RmsProp(0.02, 0.8, 1e-3);
      case NESTEROVS -> new Nesterovs(0.2, 0.7);
      case ADAMAX -> new AdaMax(0.03, 0.8, 0.9, 1e-3);
      case NADAM -> new Nadam(0.02, 0.8, 0.9, 1e-3);
      case ADADELTA -> new AdaDelta(0.8, 1e-3);
    };
  }
}
