/** Products of matrices in scratch memory, and Muon's iteration on them. */
package dev.lanestep.internal.matrix;
