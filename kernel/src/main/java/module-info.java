/** Lanestep's loops over memory. They trust their arguments, so only the API may call them. */
@org.jspecify.annotations.NullMarked
@SuppressWarnings("module") // The API is compiled after this module.
module dev.lanestep.kernel {
  requires static org.jspecify;

  exports dev.lanestep.kernel to
      dev.lanestep;
  exports dev.lanestep.kernel.derived to
      dev.lanestep;
  exports dev.lanestep.kernel.loop to
      dev.lanestep;
}
