package dev.lanestep.dl4j;

import dev.lanestep.Updater;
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
 * One of DL4J's updaters, with Lanestep doing its arithmetic.
 *
 * <pre>{@code
 * new NeuralNetConfiguration.Builder().updater(LanestepUpdater.of(new Adam(1e-3)))
 * }</pre>
 *
 * <p>Each is a subclass of the updater that it stands for, and equal to it. DL4J therefore merges
 * parameters into the same blocks, and lays out the same state. Saved models hold the names of
 * these subclasses, which must not change.
 */
public sealed interface LanestepUpdater extends IUpdater
    permits LanestepAdam,
        LanestepAmsGrad,
        LanestepAdaMax,
        LanestepNadam,
        LanestepAdaGrad,
        LanestepAdaDelta,
        LanestepRmsProp,
        LanestepNesterovs {

  /**
   * Returns an updater with a copy of the given one's settings and schedules.
   *
   * <p>In training, a gradient that is not finite throws {@link ArithmeticException}, and a network
   * stays as the iteration before left it. One call of {@code fit} may have made several by then,
   * as truncated BPTT does for one batch. Half-precision arrays, and arrays on a GPU, are left to
   * DL4J's own code.
   *
   * @param updater an {@link Adam}, {@link AMSGrad}, {@link AdaMax}, {@link Nadam}, {@link
   *     AdaGrad}, {@link AdaDelta}, {@link RmsProp} or {@link Nesterovs}
   * @throws IllegalArgumentException for any other class, or a setting that is out of range
   */
  static LanestepUpdater of(IUpdater updater) {
    LanestepUpdater copy = copyOf(updater);
    // Refuses bad settings here, where the stack trace shows who chose them.
    Updater.of(Formula.of(copy, 0, 0).rule()).apply(1, Formula.rate(copy, 0, 0));
    return copy;
  }

  private static LanestepUpdater copyOf(IUpdater updater) {
    // Classes are matched exactly, as a copy would lose whatever a subclass overrides.
    Class<?> type = updater.getClass();
    if (updater instanceof LanestepUpdater) {
      return (LanestepUpdater) updater.clone();
    } else if (type == Adam.class) {
      return new LanestepAdam((Adam) updater);
    } else if (type == AMSGrad.class) {
      return new LanestepAmsGrad((AMSGrad) updater);
    } else if (type == AdaMax.class) {
      return new LanestepAdaMax((AdaMax) updater);
    } else if (type == Nadam.class) {
      return new LanestepNadam((Nadam) updater);
    } else if (type == AdaDelta.class) {
      return new LanestepAdaDelta((AdaDelta) updater);
    } else if (type == AdaGrad.class) {
      return new LanestepAdaGrad((AdaGrad) updater);
    } else if (type == RmsProp.class) {
      return new LanestepRmsProp((RmsProp) updater);
    } else if (type == Nesterovs.class) {
      return new LanestepNesterovs((Nesterovs) updater);
    }
    throw new IllegalArgumentException(
        "Lanestep stands in for DL4J's Adam, AMSGrad, AdaMax, Nadam, AdaGrad, AdaDelta, RmsProp and"
            + " Nesterovs, but not for "
            + type.getName());
  }
}
