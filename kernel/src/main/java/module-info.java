/** Lanestep's loops over arrays. They trust their arguments, so only the API may call them. */
@org.jspecify.annotations.NullMarked
@SuppressWarnings("module") // The API is compiled after this module.
module dev.lanestep.kernel {
  requires jdk.management;
  requires static org.jspecify;

  exports dev.lanestep.kernel to
      dev.lanestep;
}
