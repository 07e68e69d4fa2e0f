/** Runs the optimizers of the Deep Java Library on Lanestep: see {@link LanestepOptimizer}. */
@NullMarked
package dev.lanestep.djl;

import org.jspecify.annotations.NullMarked;
