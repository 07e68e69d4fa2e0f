/** Starting other JVMs, describing this one, and what passes between them. */
@org.jspecify.annotations.NullMarked
package dev.lanestep.bench.jvm;
