/** The command line that times Lanestep beside its peers, and runs the regression gate. */
@org.jspecify.annotations.NullMarked
package dev.lanestep.bench;
