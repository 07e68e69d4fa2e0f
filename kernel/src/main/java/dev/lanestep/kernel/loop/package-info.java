/**
 * The hand-written loops, for floats in plain arrays and whole vectors. What runs is derived from
 * these by the build; CONTRIBUTING.md says what a loop may contain.
 *
 * <p>Each is a record of its scalars. A {@code boolean} is an option, which costs nothing when it
 * is off.
 */
package dev.lanestep.kernel.loop;
