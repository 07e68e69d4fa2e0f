/** The steps of the rules that work on whole tensors. */
package dev.lanestep.internal.routine;
