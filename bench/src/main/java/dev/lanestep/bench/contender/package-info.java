/** Who is timed: Lanestep, PyTorch and plain loops, with the check that they agree. */
@org.jspecify.annotations.NullMarked
package dev.lanestep.bench.contender;
