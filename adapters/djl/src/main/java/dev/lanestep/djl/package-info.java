/**
 * Lanestep for the Deep Java Library: see {@link LanestepTrainer} and {@link LanestepOptimizer}.
 */
@NullMarked
package dev.lanestep.djl;

import org.jspecify.annotations.NullMarked;
