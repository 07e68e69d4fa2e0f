package dev.lanestep.djl;

import static org.assertj.core.api.Assertions.assertThat;

import ai.djl.ndarray.types.Shape;
import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** When a trainer lets go of the memory that it has pinned. */
final class ReleaseTest extends WithTrainers {
  private final List<WeakReference<Parameter>> given = new ArrayList<>();

  private Optimizer.Builder noting(List<Parameter> all) {
    given.add(new WeakReference<>(all.get(0)));
    return ADAM_W.apply(all);
  }

  @Test
  void closingOnlyTheModelLetsGoOfTheParameters() {
    Network network = perceptron(this::noting);
    network.train();
    network.model.close();
    System.gc();
    assertThat(given.get(0).get()).isNull();
  }

  @Test
  void garbageIsCollectedForTheNextTrainerAndNotOnClosing() {
    Network next = perceptron(ADAM_W);
    try (Bare large = new Bare()) {
      large.start(this::noting, large.manager.create(new Shape(32 << 20))); // Never touched.
      large.block.freezeParameters(true);
      assertThat(large.trainer.stepCount()).isZero();
      System.gc(); // So that no collection is due.
      large.trainer.close();
    }
    assertThat(given.get(0).refersTo(null)).isFalse();
    next.train();
    assertThat(given.get(0).get()).isNull();
  }
}
