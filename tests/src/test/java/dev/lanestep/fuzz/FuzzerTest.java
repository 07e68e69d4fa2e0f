package dev.lanestep.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lanestep.Backend;
import dev.lanestep.StepResult;
import dev.lanestep.reference.Algorithm;
import dev.lanestep.reference.Option;
import dev.lanestep.reference.Precision;
import dev.lanestep.reference.Rate;
import dev.lanestep.reference.RuleSpec;
import dev.lanestep.reference.Setup;
import dev.lanestep.reference.TensorSpec;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

class FuzzerTest {
  /** The manual's example. */
  static final class MySgd implements Subject {
    @Override
    public boolean supports(RuleSpec rule) {
      return rule.algorithm() == Algorithm.SGD
          && rule.without(Option.WEIGHT_DECAY).changed().isEmpty();
    }

    @Override
    public Driver start(Setup setup, List<Tensor> tensors) {
      double rate = setup.rate().initial();
      double decay = setup.rule().number(Option.WEIGHT_DECAY);
      return () -> {
        for (Tensor tensor : tensors) {
          float[] p = tensor.weights().floats();
          float[] g = tensor.gradient().floats();
          for (int i = 0; i < p.length; i++) {
            p[i] -= (float) (rate * (g[i] + decay * p[i]));
          }
        }
        return new StepResult(true, Double.NaN, rate);
      };
    }
  }

  private final StringWriter output = new StringWriter();

  @Test
  void aShortRunIsCleanAcrossBackEnds() {
    String ours = Backend.describe();
    ScalarTwin twin = new ScalarTwin();
    Fuzzer fuzzer = new Fuzzer(new LanestepSubject(), twin::compare);

    assertThat(fuzzer.run(0, 200)).isEmpty();
    assertThat(fuzzer.tally.unbounded).isLessThan(fuzzer.tally.values / 10);
    assertThat(twin.backend()).startsWith("scalar: forced");
    assertThat(Backend.describe()).isEqualTo(ours);
  }

  @Test
  void anUpdaterFollowsTheReference() {
    Fuzzer fuzzer = Fuzzer.of(new UpdaterSubject());

    assertThat(fuzzer.run(0, Long.getLong("lanestep.test.cases", 150))).isEmpty();
    assertThat(fuzzer.tally.values - fuzzer.tally.unbounded)
        .as("values with a bound")
        .isGreaterThan(100_000);
  }

  @Test
  void anUpdaterThatTwoThreadsShareFollowsTheReference() {
    Subject shared = UpdaterSubject.shared(updater -> updater::apply);

    assertThat(Fuzzer.of(shared).run(0, Long.getLong("lanestep.test.cases", 50))).isEmpty();
  }

  @Test
  void microBatchesAreAppliedThoughTheNormOfTheirSumWouldOverflow() {
    TensorSpec tensor =
        new TensorSpec(
            "t3", Precision.DOUBLE, TensorSpec.Storage.ARRAY, 48, 1, TensorSpec.Group.NONE);
    Setup setup =
        new Setup(
            Algorithm.ADAM.defaults(),
            new Rate(1, 1),
            Setup.Settings.PLAIN.withClipNorm(1e3),
            List.of(tensor));
    List<Call> calls =
        List.of(
            new Call.Accumulate(0.37),
            new Call.Backward(Values.HUGE, 829_539),
            new Call.Accumulate(1),
            new Call.Step());

    assertThat(Fuzzer.of(new LanestepSubject()).check(0, new Scenario(setup, calls))).isEmpty();
  }

  @Test
  void theManualsExamplePasses() {
    assertThat(Fuzzer.of(new MySgd()).run(1, 100)).isEmpty();
  }

  @Test
  void aCleanRunExitsWithZero() {
    assertThat(fuzz(new LanestepSubject(), "--seconds=0", "--seed=7")).isZero();
    assertThat(output.toString()).contains("from seed 7", "clean: 1 cases");
  }

  @Test
  void otherBitsWithinToleranceFailWithACommandThatReplaysThem() {
    // It rounds once where Lanestep rounds at each operation, and reports no norm.
    assertThat(fuzz(new MySgd(), "--seconds=30", "--seed=1")).isOne();
    String first = output.toString();
    assertThat(first).contains("bits: step").containsPattern("replay: mvn -q -Pfuzz .*seed=\\d+");

    String seed = first.substring(first.lastIndexOf('=') + 1).strip();
    output.getBuffer().setLength(0);
    assertThat(fuzz(new MySgd(), "--seconds=0", "--seed=" + seed)).isOne();
    assertThat(output.toString()).endsWith(first.substring(first.indexOf("fails, shrunk to")));
  }

  private int fuzz(Subject subject, String... arguments) {
    return new CommandLine(new FuzzCommand(subject, new PrintWriter(output))).execute(arguments);
  }
}
