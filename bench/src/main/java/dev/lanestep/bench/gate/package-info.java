/** The regression gate, which compares a run with a saved baseline. */
@org.jspecify.annotations.NullMarked
package dev.lanestep.bench.gate;
