/** What a run saves, and how that is matched on loading. */
package dev.lanestep.internal.checkpoint;
