package dev.lanestep.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lanestep.StepResult;
import dev.lanestep.fuzz.PlainAdamW.Fault;
import dev.lanestep.reference.Setup;
import dev.lanestep.reference.TensorSpec;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The fuzzer passes a right optimizer that is not ours, and catches wrong ones. */
class WrongOptimizersTest {
  private static final int CASES = 200;

  @Test
  void theRightOnePasses() {
    assertThat(Fuzzer.of(PlainAdamW.with(Fault.NONE)).run(0, CASES)).isEmpty();
  }

  @ParameterizedTest
  @EnumSource(names = "NONE", mode = EnumSource.Mode.EXCLUDE)
  void aFaultIsCaughtShrunkAndReplayed(Fault fault) {
    Fuzzer fuzzer = Fuzzer.of(PlainAdamW.with(fault));
    Failure failure = fuzzer.run(0, CASES).orElseThrow();

    assertThat(failure.cause() != null)
        .as("the subject threw")
        .isEqualTo(fault == Fault.SECOND_FLUSH_IS_REFUSED);
    assertThat(failure.scenario().calls()).hasSizeLessThanOrEqualTo(6);
    assertThat(failure.scenario().setup().tensors()).hasSize(1);
    assertThat(fuzzer.check(failure.seed()).orElseThrow()).hasToString(failure.toString());
    assertThat(Fuzzer.of(PlainAdamW.with(Fault.NONE)).check(0, failure.scenario())).isEmpty();
  }

  @ParameterizedTest
  @EnumSource
  void aFaultPlantedInLanestepIsCaught(FaultyDriver.Fault fault) {
    Subject wrong = (setup, tensors) -> new FaultyDriver(fault, setup, tensors);

    assertThat(problem(wrong, fault.features.toArray(Feature[]::new))).contains(fault.finding);
  }

  @Test
  void aSharedUpdaterThatKeepsTheRateInAFieldIsCaught() {
    Subject wrong =
        UpdaterSubject.shared(
            updater -> {
              AtomicReference<Double> field = new AtomicReference<>();
              return (step, rate, scale, operands) -> {
                field.set(rate);
                LockSupport.parkNanos(200_000);
                return updater.apply(step, field.get(), scale, operands);
              };
            });

    assertThat(Fuzzer.of(wrong).run(0, CASES).orElseThrow().problem()).contains("weight: ");
  }

  @Test
  void aLostTailShrinksToOneWeight() {
    Failure failure = Fuzzer.of(PlainAdamW.with(Fault.TAIL_LEFT_OUT)).run(0, CASES).orElseThrow();

    assertThat(failure.scenario().setup().tensors())
        .extracting(TensorSpec::length)
        .containsExactly(1);
  }

  @Test
  void steppingRowsThatHaveNoGradientIsCaught() {
    Subject dense =
        (setup, tensors) ->
            new LanestepDriver(setup, tensors) {
              private final int[] touched = new int[tensors.size()];

              @Override
              public void setRows(int tensor, int[] rows, double[] values) {
                TensorSpec spec = tensors.get(tensor).spec();
                int[] all =
                    IntStream.concat(Arrays.stream(rows), IntStream.range(0, spec.rows()))
                        .toArray();
                super.setRows(tensor, all, Arrays.copyOf(values, all.length * spec.width()));
                touched[tensor] = (int) Arrays.stream(rows).distinct().count();
              }

              @Override
              public int touchedRows(int tensor) {
                return touched[tensor];
              }
            };

    assertThat(problem(dense, Feature.ROWS)).containsPattern("t\\d\\[\\d+] is");
  }

  @Test
  void writingPastASliceIsCaught() {
    Subject overrunning =
        (setup, tensors) -> {
          Driver real = new LanestepDriver(setup, tensors);
          return () -> {
            StepResult result = real.step();
            tensors.stream()
                .map(Tensor::weights)
                .filter(p -> p.offset() > 0)
                .forEach(p -> p.set(p.length(), 0));
            return result;
          };
        };

    assertThat(problem(overrunning, Feature.SLICES)).contains("sentinel");
  }

  @Test
  void aScheduleThatRestartsOnResumeIsCaught() {
    Subject forgetful =
        (setup, tensors) ->
            new LanestepDriver(setup, tensors) {
              private long stepsSinceRestart;
              private boolean restarted;

              @Override
              public void restart() {
                super.restart();
                restarted = true;
                stepsSinceRestart = 0;
              }

              @Override
              public StepResult step() {
                StepResult real = super.step();
                double rate =
                    restarted ? setup.rate().rate(stepsSinceRestart++) : real.learningRate();
                return new StepResult(real.applied(), real.gradientNorm(), rate);
              }
            };

    assertThat(problem(forgetful, Feature.CHECKPOINTS, Feature.SCHEDULES)).contains("rate: ");
  }

  @Test
  void aCheckpointOfWeightsAloneIsCaught() {
    Subject stateless =
        (setup, tensors) ->
            new LanestepDriver(setup, tensors) {
              @Override
              public void load(Path file) throws IOException {
                super.load(file);
                restart();
              }

              @Override
              public OptionalLong stepCount(int tensor) {
                return OptionalLong.empty();
              }
            };

    assertThat(problem(stateless, Feature.CHECKPOINTS)).containsPattern("t\\d\\[\\d+] is");
  }

  @Test
  void aLoadThatChangesWeightsBeforeItRefusesIsCaught() {
    Subject hasty =
        (setup, tensors) ->
            new LanestepDriver(setup, tensors) {
              @Override
              public void load(Path file) throws IOException {
                tensors.forEach(t -> t.weights().write(new double[t.spec().length()]));
                super.load(file);
              }
            };

    assertThat(problem(hasty, Feature.CHECKPOINTS)).contains("weight: ");
  }

  @Test
  void aLoadThatKeepsQuietAboutDamageIsCaught() {
    Subject quiet =
        (setup, tensors) ->
            new LanestepDriver(setup, tensors) {
              @Override
              public void load(Path file) {
                try {
                  super.load(file);
                } catch (IOException damaged) {
                  // This is the fault.
                }
              }
            };

    assertThat(problem(quiet, Feature.CHECKPOINTS)).contains("should throw IOException");
  }

  private static String problem(Subject wrong, Feature... features) {
    Subject subject =
        new Subject() {
          @Override
          public Driver start(Setup setup, List<Tensor> tensors) {
            return wrong.start(setup, tensors);
          }

          @Override
          public Set<Feature> features() {
            return Set.of(features);
          }
        };
    return Fuzzer.of(subject).run(0, CASES).orElseThrow().problem();
  }
}
