/** Measures, decides and updates, for an optimizer and an updater alike. */
package dev.lanestep.internal.step;
