/** Lanestep beside its peers under JMH, and the regression gate. */
@org.jspecify.annotations.NullMarked
package dev.lanestep.bench;
