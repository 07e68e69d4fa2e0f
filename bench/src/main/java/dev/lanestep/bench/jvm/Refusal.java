package dev.lanestep.bench.jvm;

/** A mistake of the user's, which is reported by its message alone. */
public final class Refusal extends RuntimeException {
  private static final long serialVersionUID = 1;

  public Refusal(String message) {
    super(message);
  }
}
