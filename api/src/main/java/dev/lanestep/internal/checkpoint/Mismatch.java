package dev.lanestep.internal.checkpoint;

/** Says why a sound file's parameter is not the optimizer's of that name. */
final class Mismatch extends Exception {
  private static final long serialVersionUID = 1;

  Mismatch(String difference) {
    super(difference, null, /* enableSuppression= */ false, /* writableStackTrace= */ false);
  }
}
