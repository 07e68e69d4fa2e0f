/**
 * Deeplearning4j's updaters, computed by Lanestep. Start at {@link
 * dev.lanestep.dl4j.LanestepUpdater}.
 */
@NullMarked
package dev.lanestep.dl4j;

import org.jspecify.annotations.NullMarked;
