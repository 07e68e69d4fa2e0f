package dev.lanestep.dl4j;

import dev.lanestep.EpsilonPlacement;
import dev.lanestep.NAdam;
import dev.lanestep.Rule;
import dev.lanestep.Sgd;
import java.util.List;
import org.nd4j.linalg.learning.AMSGradUpdater;
import org.nd4j.linalg.learning.AdaDeltaUpdater;
import org.nd4j.linalg.learning.AdaGradUpdater;
import org.nd4j.linalg.learning.AdaMaxUpdater;
import org.nd4j.linalg.learning.AdamUpdater;
import org.nd4j.linalg.learning.NadamUpdater;
import org.nd4j.linalg.learning.NesterovsUpdater;
import org.nd4j.linalg.learning.RmsPropUpdater;
import org.nd4j.linalg.learning.config.AMSGrad;
import org.nd4j.linalg.learning.config.AdaDelta;
import org.nd4j.linalg.learning.config.AdaGrad;
import org.nd4j.linalg.learning.config.AdaMax;
import org.nd4j.linalg.learning.config.Adam;
import org.nd4j.linalg.learning.config.IUpdater;
import org.nd4j.linalg.learning.config.Nadam;
import org.nd4j.linalg.learning.config.Nesterovs;
import org.nd4j.linalg.learning.config.RmsProp;

/**
 * What a DL4J updater computes, in Lanestep's terms. DL4J's settings can change between any two
 * steps, so they are read at each; these records are much cheaper to make and compare than rules.
 */
sealed interface Formula {
  Rule rule();

  /** DL4J's names for the state, in the order in which the rule takes it. */
  List<String> stateKeys();

  /** Whether DL4J stores the state with the opposite sign. */
  default boolean negatesState() {
    return false;
  }

  /** Whether the rule keeps no state, while DL4J's holds the last update, negated. */
  default boolean stateIsUpdate() {
    return false;
  }

  /** DL4J's AdaDelta has no rate, and reports NaN for it. */
  static double rate(IUpdater updater, int iteration, int epoch) {
    return updater.hasLearningRate() ? updater.getLearningRate(iteration, epoch) : 1;
  }

  static Formula of(IUpdater updater, int iteration, int epoch) {
    if (updater instanceof Adam adam) {
      return new OfAdam(adam.getBeta1(), adam.getBeta2(), adam.getEpsilon(), false);
    } else if (updater instanceof AMSGrad amsGrad) {
      return new OfAdam(amsGrad.getBeta1(), amsGrad.getBeta2(), amsGrad.getEpsilon(), true);
    } else if (updater instanceof AdaMax adaMax) {
      return new OfAdaMax(adaMax.getBeta1(), adaMax.getBeta2());
    } else if (updater instanceof Nadam nadam) {
      return new OfNadam(nadam.getBeta1(), nadam.getBeta2(), nadam.getEpsilon());
    } else if (updater instanceof AdaDelta adaDelta) {
      return new OfAdaDelta(adaDelta.getRho(), adaDelta.getEpsilon());
    } else if (updater instanceof AdaGrad adaGrad) {
      return new OfAdaGrad(adaGrad.getEpsilon());
    } else if (updater instanceof RmsProp rmsProp) {
      return new OfRmsProp(rmsProp.getRmsDecay(), rmsProp.getEpsilon());
    }
    return new OfNesterovs(((Nesterovs) updater).currentMomentum(iteration, epoch));
  }

  record OfAdam(double beta1, double beta2, double epsilon, boolean amsGrad) implements Formula {
    @Override
    public Rule rule() {
      return dev.lanestep.Adam.defaults()
          .withBetas(beta1, beta2)
          .withEpsilon(epsilon)
          .withEpsilonPlacement(EpsilonPlacement.BEFORE_CORRECTION)
          .withAmsGrad(amsGrad);
    }

    @Override
    public List<String> stateKeys() {
      return amsGrad
          ? List.of(AMSGradUpdater.M_STATE, AMSGradUpdater.V_STATE, AMSGradUpdater.V_HAT_STATE)
          : List.of(AdamUpdater.M_STATE, AdamUpdater.V_STATE);
    }
  }

  record OfAdaMax(double beta1, double beta2) implements Formula {
    /** What DL4J adds to the fading maximum, whatever the updater's own epsilon is. */
    private static final double EPSILON = 1e-32;

    @Override
    public Rule rule() {
      return dev.lanestep.AdaMax.defaults().withBetas(beta1, beta2).withEpsilon(EPSILON);
    }

    @Override
    public List<String> stateKeys() {
      return List.of(AdaMaxUpdater.M_STATE, AdaMaxUpdater.U_STATE);
    }
  }

  record OfNadam(double beta1, double beta2, double epsilon) implements Formula {
    /** DL4J's momentum is {@code beta1} from the first step, as it is with so quick a rise. */
    private static final double AT_ONCE = 1e30;

    @Override
    public Rule rule() {
      return NAdam.defaults()
          .withBetas(beta1, beta2)
          .withEpsilon(epsilon)
          .withMomentumDecay(AT_ONCE)
          .withSimpleCorrection(true);
    }

    @Override
    public List<String> stateKeys() {
      return List.of(NadamUpdater.M_STATE, NadamUpdater.V_STATE);
    }
  }

  record OfAdaDelta(double decay, double epsilon) implements Formula {
    @Override
    public Rule rule() {
      return dev.lanestep.AdaDelta.defaults().withDecay(decay).withEpsilon(epsilon);
    }

    @Override
    public List<String> stateKeys() {
      return List.of(AdaDeltaUpdater.MSG_STATE, AdaDeltaUpdater.MSDX_STATE);
    }
  }

  record OfAdaGrad(double epsilon) implements Formula {
    @Override
    public Rule rule() {
      return dev.lanestep.AdaGrad.defaults().withEpsilon(epsilon);
    }

    @Override
    public List<String> stateKeys() {
      return List.of(AdaGradUpdater.GRAD_STATE);
    }
  }

  record OfRmsProp(double decay, double epsilon) implements Formula {
    @Override
    public Rule rule() {
      return dev.lanestep.RmsProp.defaults().withDecay(decay).withEpsilon(epsilon);
    }

    @Override
    public List<String> stateKeys() {
      return List.of(RmsPropUpdater.G_STATE);
    }
  }

  /** DL4J keeps the velocity {@code v = mu v - rate g}, which is the momentum buffer negated. */
  record OfNesterovs(double momentum) implements Formula {
    @Override
    public Rule rule() {
      return Sgd.defaults()
          .withMomentum(momentum)
          .withNesterov(momentum != 0)
          .withRateInMomentum(momentum != 0);
    }

    @Override
    public List<String> stateKeys() {
      return List.of(NesterovsUpdater.V_STATE);
    }

    @Override
    public boolean negatesState() {
      return true;
    }

    /** A schedule may raise the momentum again, and the velocity must then be right. */
    @Override
    public boolean stateIsUpdate() {
      return momentum == 0;
    }
  }
}
