/** Reaches weights, gradients and state, wherever and however they are stored. */
package dev.lanestep.internal.memory;
