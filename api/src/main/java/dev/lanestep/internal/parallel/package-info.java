/** Shares a pass between threads. */
package dev.lanestep.internal.parallel;
