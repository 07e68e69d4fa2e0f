/**
 * Checks an optimizer against the references on generated scenarios. Start from {@link
 * dev.lanestep.fuzz.Fuzzer}; implement {@link dev.lanestep.fuzz.Subject} to check your own.
 */
@NullMarked
package dev.lanestep.fuzz;

import org.jspecify.annotations.NullMarked;
