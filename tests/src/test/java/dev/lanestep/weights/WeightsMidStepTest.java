package dev.lanestep.weights;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import dev.lanestep.Sgd;
import dev.lanestep.Weights;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What can happen while a save or a load of weights waits for a step. */
class WeightsMidStepTest {
  private interface Action {
    void run() throws IOException;
  }

  private final Parameter first = Parameter.of("a", new float[1], new float[] {-1});
  private final Parameter second = Parameter.of("b", new float[1], new float[] {-1});
  private final List<Parameter> both = List.of(first, second);
  private Action inSchedule = () -> {};
  private final Optimizer optimizer =
      Optimizer.builder(Sgd.defaults()).learningRate(step -> rate()).add(both).build();
  @TempDir private Path folder;

  @Test
  void aScheduleMaySaveWhileAnotherThreadWaitsTo() throws Exception {
    Path early = folder.resolve("early");
    Path late = folder.resolve("late");
    besideAStep(() -> Weights.save(late, both), () -> Weights.save(early, both));
    assertThat(TensorFile.read(early).values("a")).containsExactly(0);
    assertThat(TensorFile.read(late).values("a")).containsExactly(1);
  }

  @Test
  void aSaveUnderOtherNamesWaitsForTheStep() throws Exception {
    Path file = folder.resolve("file");
    besideAStep(() -> Weights.save(file, both, name -> "module." + name), () -> {});
    assertThat(TensorFile.read(file).values("module.b")).containsExactly(1);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Weights.save(file, both, name -> "same"))
        .withMessageContaining("unique");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aFileThatChangesUnderALoadStopsStepsAndSavesUntilAllIsLoaded(boolean truncated)
      throws IOException {
    Path sound = folder.resolve("sound");
    optimizer.save(sound);
    Path file = Files.copy(sound, folder.resolve("file"));
    byte[] bytes = Files.readAllBytes(file);
    bytes[bytes.length - 8] ^= 1; // In the last weight.
    byte[] changed = Arrays.copyOf(bytes, bytes.length - (truncated ? 8 : 0));
    assertThatThrownBy(
            () -> besideAStep(() -> Weights.load(file, both), () -> Files.write(file, changed)))
        .hasMessageContaining("need another load");

    Weights.load(sound, List.of(first));
    Optimizer later = Optimizer.builder(Sgd.defaults()).learningRate(1).add(second).build();
    assertThatIllegalStateException().isThrownBy(later::step);
    assertThatIllegalStateException().isThrownBy(optimizer::step).withMessageContaining("\"b\"");
    assertThatIllegalStateException().isThrownBy(() -> optimizer.accumulate(1));
    assertThatIllegalStateException().isThrownBy(() -> optimizer.save(sound));
    assertThatIllegalStateException().isThrownBy(() -> Weights.save(sound, both));

    if (truncated) {
      Weights.load(sound, List.of(second));
    } else {
      optimizer.load(sound);
    }
    assertThat(optimizer.step().applied()).isTrue();
    Weights.save(file, both);
    assertThat(TensorFile.read(file).values("b")).containsExactly(1);
  }

  private double rate() {
    Action once = inSchedule;
    inSchedule = () -> {};
    assertThatCode(once::run).doesNotThrowAnyException();
    return 1;
  }

  /** Takes a step, whose schedule does something once another thread's call is waiting for it. */
  private void besideAStep(Action call, Action meanwhile) throws Exception {
    FutureTask<Boolean> waiting = task(call);
    inSchedule =
        () -> {
          Thread thread = start(waiting);
          while (thread.isAlive() && thread.getState() != Thread.State.WAITING) {
            Thread.onSpinWait();
          }
          meanwhile.run();
        };
    FutureTask<Boolean> step = task(optimizer::step);
    start(step);
    step.get(60, SECONDS);
    waiting.get(60, SECONDS);
  }

  private static FutureTask<Boolean> task(Action action) {
    return new FutureTask<>(
        () -> {
          action.run();
          return true;
        });
  }

  private static Thread start(Runnable task) {
    Thread thread = new Thread(task);
    thread.setDaemon(true);
    thread.start();
    return thread;
  }
}
