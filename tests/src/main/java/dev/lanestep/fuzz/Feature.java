package dev.lanestep.fuzz;

/**
 * Something that scenarios may use. With none, they step dense float arrays at a constant rate, on
 * finite gradients of moderate size.
 */
public enum Feature {
  /** Tensors of doubles. */
  DOUBLE,
  /** State in bfloat16. */
  BFLOAT16,
  /** With {@link #BFLOAT16}: state in 8 bits instead. */
  INT8,
  /** Clipping by the global norm, which a step must then report. */
  CLIPPING,
  /** Clipping of each element. */
  VALUE_CLIPPING,
  /** Weighted micro-batches. */
  ACCUMULATION,
  /** Rates that change with the step count. */
  SCHEDULES,
  /** The three policies, on gradients that are huge, infinite or NaN. */
  NON_FINITE,
  /** Gradients that are cleared as they are consumed. */
  ZEROING,
  /** Tensors with a rule or rate of their own. */
  GROUPS,
  /** Freezing and unfreezing. */
  FREEZING,
  /** Tensors that are parts of one flat array. */
  SLICES,
  /** Tensors in buffers of every kind, between a position and a limit. */
  BUFFERS,
  /** Tables with row-sparse gradients. */
  ROWS,
  /** Several threads, and now and then a model large enough for them. */
  THREADS,
  /** Saving, loading, restarting, and damaged checkpoints. */
  CHECKPOINTS,
  /** Groups that step at a multiple of the optimizer's rate. */
  RATE_SCALES,
  /** Schedules that throw or give a bad rate, interrupts, and saves that fail. */
  FAILURES,
  /** Calls from two threads at once. Equal calls must then give equal bits on every run. */
  CONCURRENT_CALLS,
  /** Tensors with a shape, some with an array for each row. */
  MATRICES,
  /** Steps in which only some tensors got a gradient. */
  PARTIAL_STEPS,
  /** Restarting the schedule, scaling the rate and resetting a tensor's state. */
  STEERING,
  /**
   * With {@link #CHECKPOINTS}: loads with other options, into another model, or of weights alone.
   */
  FINE_TUNING,
  /** A moving average of the weights, and using that or a rule's own average. */
  AVERAGING
}
