package dev.lanestep.fuzz;

import java.util.function.Supplier;

/** Makes a call on the subject, plainly or under an interrupt. */
interface Caller {
  Caller PLAINLY = Supplier::get;

  Outcome make(Supplier<Outcome> call);
}
