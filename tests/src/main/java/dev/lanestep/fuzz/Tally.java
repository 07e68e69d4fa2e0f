package dev.lanestep.fuzz;

import dev.lanestep.reference.Interval;

/** How much was checked, and how tightly: a reference that allowed anything would show here. */
final class Tally {
  long steps;
  long values;
  long unbounded;

  void count(Interval allowed) {
    values++;
    if (!allowed.isBounded()) {
      unbounded++;
    }
  }
}
