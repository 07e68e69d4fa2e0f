/** What is timed: the rules, shapes, kinds of work and their inputs. */
@org.jspecify.annotations.NullMarked
package dev.lanestep.bench.scenario;
