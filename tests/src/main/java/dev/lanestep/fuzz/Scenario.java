package dev.lanestep.fuzz;

import dev.lanestep.reference.Setup;
import java.io.Serializable;
import java.util.List;

/** An optimizer's setup and the calls made on it: one case of the fuzzer. */
public record Scenario(Setup setup, List<Call> calls) implements Serializable {
  /** Copies the list. */
  public Scenario {
    calls = List.copyOf(calls);
  }

  @Override
  public String toString() {
    StringBuilder text = new StringBuilder(setup.rule() + " at rate " + setup.rate());
    text.append("\n  ").append(setup.settings());
    setup.tensors().forEach(tensor -> text.append("\n  ").append(tensor));
    for (int i = 0; i < calls.size(); i++) {
      text.append("\n  ").append(i + 1).append(". ").append(calls.get(i));
    }
    return text.toString();
  }
}
