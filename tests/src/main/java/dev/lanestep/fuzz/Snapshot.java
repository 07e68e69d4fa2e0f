package dev.lanestep.fuzz;

import dev.lanestep.reference.Setup;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** All that a subject shows at one moment, by name. */
record Snapshot(Map<String, List<Double>> parts) {
  static Snapshot of(Setup setup, List<Tensor> tensors, Driver driver) {
    Map<String, List<Double>> parts = new LinkedHashMap<>();
    readers(setup, driver).forEach((name, reader) -> parts.put(name, reader.get()));
    tensors.forEach(tensor -> parts.put(tensor.spec().name(), boxed(tensor.weights().read())));
    return new Snapshot(parts);
  }

  /** The parts that are one call on the driver each. Weights are read past the subject. */
  static Map<String, Supplier<List<Double>>> readers(Setup setup, Driver driver) {
    Map<String, Supplier<List<Double>>> readers = new LinkedHashMap<>();
    for (int t = 0; t < setup.tensors().size(); t++) {
      int tensor = t;
      String name = setup.tensors().get(t).name();
      readers.put(
          "the step count of " + name,
          () -> boxed(driver.stepCount(tensor).stream().asDoubleStream().toArray()));
      for (String state : setup.ruleOf(setup.tensors().get(t)).stateNames()) {
        readers.put(
            state + " of " + name,
            () -> driver.state(tensor, state).map(Snapshot::boxed).orElse(List.of()));
      }
    }
    return readers;
  }

  /** Boxed numbers are equal by their bits. */
  private static List<Double> boxed(double[] values) {
    return Arrays.stream(values).boxed().toList();
  }
}
