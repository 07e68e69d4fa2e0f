package dev.lanestep.kernel.loop;

import java.lang.annotation.ElementType;
import java.lang.annotation.Target;

/** Marks an array of state that is there only if an option is on. Those behind it then move up. */
@Target(ElementType.PARAMETER)
@interface Only {
  /** The name of the option. */
  String value();
}
