package dev.lanestep;

/**
 * The moments of one tensor, however they are stored. They are reached a chunk at a time: open it,
 * work on the arrays from {@link #offset}, and close it if they were changed.
 */
interface State<A> {
  /** New state for a parameter whose rows have this width. */
  @SuppressWarnings("unchecked") // A group refuses bfloat16 state for all but float.
  static <A> State<A> allocate(
      Parameter parameter, Slice<A> weights, int width, Cohort cohort, StatePrecision precision) {
    int moments = cohort.group.moments.size();
    if (precision == StatePrecision.FULL || moments == 0) {
      return new FullState<>(weights.type, moments, weights.length);
    }
    int rows = width == 0 ? 0 : weights.length / width;
    return (State<A>) new Bfloat16State(parameter.name(), moments, rows, width);
  }

  /** Whether opening copies nothing, so that any run of elements may be opened at once. */
  boolean inPlace();

  /** One array for each moment, holding the chunk. */
  A[] open(int at, int length, Workspace workspace);

  /** Where the chunk starts in the arrays that {@link #open} returns. */
  int offset(int at);

  /** Stores the opened arrays as the state after step {@code t}. */
  void close(A[] opened, int at, int length, long t);
}
