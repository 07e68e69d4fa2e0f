package dev.lanestep.internal.rule;

import java.util.function.Predicate;

/**
 * A hyperparameter of a rule.
 *
 * @param range the values that {@code allowed} accepts, in words
 */
public record Option<T>(String name, Predicate<T> allowed, String range) {}
