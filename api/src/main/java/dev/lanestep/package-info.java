/**
 * The optimizer step. An {@link dev.lanestep.Optimizer} applies a {@link dev.lanestep.Rule}, such
 * as {@link dev.lanestep.AdamW}, to {@link dev.lanestep.Parameter}s that wrap your own arrays or
 * buffers, and keeps the rule's state. An {@link dev.lanestep.Updater} does the same for a trainer
 * that keeps the state itself.
 */
package dev.lanestep;
