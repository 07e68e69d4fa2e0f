package dev.lanestep.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.lanestep.Backend;
import dev.lanestep.StatePrecision;
import java.util.List;
import org.junit.jupiter.api.Test;

final class DigitsTest {
  private static final int SEEDS = 5;
  private static final int SHORT_RUN_EPOCHS = 20;

  private final Digits digits = new Digits();

  private record Learned(double accuracy, double trainingLoss) {}

  @Test
  void holdsOutEveryFifthImage() {
    List<Image> all = Image.loadAll();
    assertThat(digits.training).hasSize(1438);
    assertThat(digits.heldOut).hasSize(359);
    for (int i = 0; i < digits.heldOut.size(); i++) {
      assertThat(digits.heldOut.get(i).pixels).isEqualTo(all.get(5 * i + 4).pixels);
    }
  }

  @Test
  void endsWithAnAccuracyOfAtLeast96Percent() {
    List<String> lines = Printed.by("digits");

    assertThat(lines)
        .contains("back end: " + Backend.describe())
        .anyMatch(line -> line.startsWith("epoch 150/150"))
        .anyMatch(line -> line.matches("optimizer step: [0-9.]+ microseconds .*"));
    String last = lines.get(lines.size() - 1);
    assertThat(last).matches("held-out accuracy \\d+\\.\\d%");
    assertThat(Double.parseDouble(last.replaceAll("[^0-9.]", ""))).isGreaterThanOrEqualTo(96);
  }

  @Test
  void bfloat16StateLearnsAsWellAsFullState() {
    Learned full = meanOverSeeds(StatePrecision.FULL);
    Learned compact = meanOverSeeds(StatePrecision.BFLOAT16);

    double oneImage = 100.0 / digits.heldOut.size();
    assertThat(compact.accuracy).isGreaterThanOrEqualTo(Math.max(96, full.accuracy - oneImage));
    assertThat(compact.trainingLoss)
        .isNotEqualTo(full.trainingLoss)
        .isCloseTo(full.trainingLoss, withinPercentage(5));
  }

  private Learned meanOverSeeds(StatePrecision precision) {
    double accuracy = 0;
    double[] lastLoss = new double[1];
    double loss = 0;
    for (int seed = 1; seed <= SEEDS; seed++) {
      Network network =
          digits.train(SHORT_RUN_EPOCHS, precision, seed, (epoch, mean) -> lastLoss[0] = mean);
      accuracy += network.accuracy(digits.heldOut) / SEEDS;
      loss += lastLoss[0] / SEEDS;
    }
    System.out.printf("%s: held-out accuracy %.2f%%, loss %.5f%n", precision, accuracy, loss);
    return new Learned(accuracy, loss);
  }
}
