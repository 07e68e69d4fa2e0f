package dev.lanestep.fuzz;

import dev.lanestep.reference.TensorSpec;

/**
 * The memory of one parameter.
 *
 * @param gradient unused for a table, whose rows arrive through {@link Driver#setRows}
 */
public record Tensor(TensorSpec spec, Region weights, Region gradient) {}
