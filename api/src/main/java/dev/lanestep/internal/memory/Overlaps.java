package dev.lanestep.internal.memory;

import dev.lanestep.internal.Arguments;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;

/** Refuses memory that is used twice, which a step would update twice. */
public final class Overlaps {
  private record Use(String parameter, String role, long begin, long end) {}

  private final IdentityHashMap<Object, List<Use>> byMemory = new IdentityHashMap<>();
  private String parameter = "";
  private String role = "";

  /** Says whose memory is added next. */
  public Overlaps of(String parameter, String role) {
    this.parameter = parameter;
    this.role = role;
    return this;
  }

  public void add(Object memory, long offset, long length) {
    if (length > 0) {
      Use use = new Use(parameter, role, offset, offset + length);
      byMemory.computeIfAbsent(memory, unused -> new ArrayList<>(1)).add(use);
    }
  }

  public void check() {
    for (List<Use> uses : byMemory.values()) {
      uses.sort(Comparator.comparingLong(Use::begin));
      for (int i = 1; i < uses.size(); i++) {
        Use first = uses.get(i - 1);
        Use second = uses.get(i);
        if (second.begin < first.end) {
          boolean tied =
              first.role.equals("weights")
                  && second.role.equals("weights")
                  && !first.parameter.equals(second.parameter);
          throw Arguments.refusal(
              "the %s of parameter \"%s\" and the %s of parameter \"%s\" share memory%s",
              first.role,
              first.parameter,
              second.role,
              second.parameter,
              tied ? "; add tied weights once" : "");
        }
      }
    }
  }
}
