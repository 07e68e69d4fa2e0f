package dev.lanestep;

/**
 * What a step did.
 *
 * @param applied false if the step was skipped, or had nothing accumulated to step on
 * @param gradientNorm the global L2 norm, after averaging and before clipping; NaN if it was not
 *     measured, as under {@link NonFinite#UNCHECKED} without clipping
 * @param learningRate the optimizer's own rate for this step or, if no parameter that trains
 *     follows that, the rate of the first that trains; NaN if none does, or nothing was accumulated
 */
public record StepResult(boolean applied, double gradientNorm, double learningRate) {}
