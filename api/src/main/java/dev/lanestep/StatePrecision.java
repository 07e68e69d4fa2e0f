package dev.lanestep;

/** How a rule's state is stored. The arithmetic is always in the precision of the weights. */
public enum StatePrecision {
  /** As the weights are. The default. */
  FULL,
  /** In half the memory, rounded stochastically but reproducibly. For float parameters only. */
  BFLOAT16
}
