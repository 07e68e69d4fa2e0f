package dev.lanestep.bench;

/** A mistake of the user's, which is reported by its message alone. */
final class Refusal extends RuntimeException {
  private static final long serialVersionUID = 1;

  Refusal(String message) {
    super(message);
  }
}
