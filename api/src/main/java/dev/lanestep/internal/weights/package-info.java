/** Weights alone, to and from the files that other tools use. */
package dev.lanestep.internal.weights;
