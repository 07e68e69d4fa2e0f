/** L-BFGS with bounds and an L1 penalty: its direction, its line search and its saved state. */
package dev.lanestep.internal.lbfgs;
