/**
 * Minimization and root finding for callers who have a function and no training loop. Start at
 * {@link dev.lanestep.minimize.Lbfgs}, or with noisy gradients at {@link
 * dev.lanestep.minimize.Minimizer}.
 */
@NullMarked
package dev.lanestep.minimize;

import org.jspecify.annotations.NullMarked;
