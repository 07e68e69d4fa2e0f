package dev.lanestep.contract;

import dev.lanestep.Optimizer;
import dev.lanestep.internal.backend.Loop;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;

/** Finds the loops that an optimizer's last step ran its rules on, which no public call shows. */
final class LoopsInUse {
  private LoopsInUse() {}

  static List<Loop> of(Optimizer optimizer) {
    List<Loop> loops = new ArrayList<>();
    for (Object group :
        (Object[]) follow(optimizer, "training", "model", "current", "plan", "groups")) {
      loops.add((Loop) follow(group, "loop"));
    }
    return loops;
  }

  static boolean areVector(Optimizer optimizer) {
    return of(optimizer).stream().allMatch(Loop::isVector);
  }

  private static Object follow(Object start, String... fields) {
    Object object = start;
    try {
      for (String name : fields) {
        Field field = object.getClass().getDeclaredField(name);
        field.setAccessible(true);
        object = field.get(object);
      }
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(e.getMessage(), e);
    }
    return object;
  }
}
