/** The optimizer step for the JVM. Start at {@link dev.lanestep.Optimizer}. */
@org.jspecify.annotations.NullMarked
module dev.lanestep {
  requires com.fasterxml.jackson.core;
  requires dev.lanestep.kernel;
  requires jdk.management;
  requires jdk.unsupported;
  requires static org.jspecify;

  exports dev.lanestep;
  exports dev.lanestep.minimize;
}
