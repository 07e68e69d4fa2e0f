package dev.lanestep;

/**
 * The moments of one tensor, however they are stored. They are reached a chunk at a time: open it,
 * work on the arrays from {@link #offset}, and close it if they were changed.
 */
interface State<A> {
  /** One array for each moment, holding the chunk. */
  A[] open(int at, int length, Workspace workspace);

  /** Where the chunk starts in the arrays that {@link #open} returns. */
  int offset(int at);

  /** Stores the opened arrays as the state after step {@code t}. */
  void close(A[] opened, int at, int length, long t);
}
