package dev.lanestep.contract;

import dev.lanestep.Optimizer;
import dev.lanestep.internal.backend.Loop;
import dev.lanestep.internal.rule.Routine;
import dev.lanestep.internal.rule.Stage;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;

/** Finds the loops that an optimizer's last step ran its rules on, which no public call shows. */
final class LoopsInUse {
  private LoopsInUse() {}

  static List<Loop> of(Optimizer optimizer) {
    List<Loop> loops = new ArrayList<>();
    for (Object group :
        (Object[]) follow(optimizer, "training", "model", "current", "plan", "groups")) {
      if (group.getClass().getSimpleName().equals("StagedGroup")) {
        Object routine = ((Object[]) follow(group, "routines"))[0];
        addRequested(routine, Collections.newSetFromMap(new IdentityHashMap<>()), loops);
      } else {
        loops.add((Loop) follow(group, "loop"));
      }
    }
    return loops;
  }

  /** A routine has loops for tensors of every shape, and only those that have run get warm. */
  private static void addRequested(Object part, Set<Object> seen, List<Loop> loops) {
    if (part == null || !seen.add(part)) {
      return;
    }
    Class<?> type = part.getClass();
    if (part instanceof Stage stage) {
      addRequested(stage.loop(), seen, loops);
    } else if (part instanceof Loop loop) {
      if (((AtomicBoolean) follow(loop, "warmUp", "requested")).get()) {
        loops.add(loop);
      }
    } else if (part instanceof Routine || type.getPackageName().matches(".*\\.(routine|matrix)")) {
      for (Field field : type.getDeclaredFields()) {
        addRequested(follow(part, field.getName()), seen, loops);
      }
    }
  }

  static boolean areVector(Optimizer optimizer) {
    List<Loop> loops = of(optimizer);
    return !loops.isEmpty() && loops.stream().allMatch(Loop::isVector);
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
