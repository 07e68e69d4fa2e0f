package dev.lanestep.fuzz;

import dev.lanestep.reference.Setup;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/** Lanestep itself, with every rule and feature. */
public final class LanestepSubject implements Subject {
  @Override
  public Driver start(Setup setup, List<Tensor> tensors) {
    return new LanestepDriver(setup, tensors);
  }

  @Override
  public Set<Feature> features() {
    return EnumSet.allOf(Feature.class);
  }
}
