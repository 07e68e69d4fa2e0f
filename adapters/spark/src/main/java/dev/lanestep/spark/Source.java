package dev.lanestep.spark;

import java.io.Serializable;

/** Where a task finds the terms of its partition. It is sent with every job, so it is small. */
interface Source extends Serializable {
  /**
   * Adds the gradients of a share's examples to {@code sum}.
   *
   * @return false, with nothing added, if the partition has to be computed again
   */
  boolean addGradients(Share share, double[] x, double[] sum);
}
