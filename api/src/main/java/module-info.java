/** The optimizer step for the JVM. Start at {@link dev.lanestep.Optimizer}. */
@org.jspecify.annotations.NullMarked
module dev.lanestep {
  requires dev.lanestep.kernel;
  requires static org.jspecify;

  exports dev.lanestep;
}
