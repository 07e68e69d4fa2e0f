package dev.lanestep.fuzz;

/** What can go wrong when a schedule is asked for a rate. */
public enum Mishap {
  EXCEPTION,
  /** An {@link Error}, which a clean-up that catches only exceptions would miss. */
  ERROR,
  NEGATIVE_RATE,
  NAN_RATE,
  INFINITE_RATE;

  /** Gives the bad rate, or throws. */
  double strike() {
    return switch (this) {
      case EXCEPTION -> throw new InjectedException();
      case ERROR -> throw new InjectedError();
      case NEGATIVE_RATE -> -1;
      case NAN_RATE -> Double.NaN;
      case INFINITE_RATE -> Double.POSITIVE_INFINITY;
    };
  }

  /** What the step must then throw. */
  Class<? extends Throwable> thrown() {
    return switch (this) {
      case EXCEPTION -> InjectedException.class;
      case ERROR -> InjectedError.class;
      case NEGATIVE_RATE, NAN_RATE, INFINITE_RATE -> IllegalArgumentException.class;
    };
  }

  private static final class InjectedException extends RuntimeException {
    private static final long serialVersionUID = 1;
  }

  static final class InjectedError extends Error {
    private static final long serialVersionUID = 1;
  }
}
