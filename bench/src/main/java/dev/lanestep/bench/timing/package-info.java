/** The JMH benchmarks, and running them for their figures. */
@org.jspecify.annotations.NullMarked
package dev.lanestep.bench.timing;
