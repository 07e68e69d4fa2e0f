package dev.lanestep.fuzz;

/** A subject did what the reference does not allow. */
final class Mismatch extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** What kind of thing went wrong; shrinking keeps to one kind. */
  final String kind;

  Mismatch(String kind, String detail) {
    super(kind + ": " + detail);
    this.kind = kind;
  }

  Mismatch(String during, Throwable unexpected) {
    super(during + " threw " + unexpected, unexpected);
    this.kind = unexpected.getClass().getName();
  }

  /** The same mismatch, placed in its scenario. */
  Mismatch(String place, Mismatch mismatch) {
    super(place + ": " + mismatch.getMessage(), mismatch.getCause());
    this.kind = mismatch.kind;
  }

  Failure asFailure(long seed, Scenario scenario) {
    return new Failure(seed, scenario, String.valueOf(getMessage()), getCause());
  }
}
