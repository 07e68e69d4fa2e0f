package dev.lanestep.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.lanestep.minimize.Sampling;
import dev.lanestep.spark.Data.Contents;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BatchSplitterTest {
  private static BatchSplitter splitter(int... sizes) {
    return new BatchSplitter(Arrays.stream(sizes).mapToObj(size -> new Contents(size, 0)).toList());
  }

  /** A step's examples, numbered across the partitions. */
  private static List<Integer> batch(int[] sizes, Sampling sampling, long step) {
    List<Integer> batch = new ArrayList<>();
    for (PartitionBatch part : splitter(sizes).split(sampling, step)) {
      int before = Arrays.stream(sizes, 0, part.partition()).sum();
      part.examples().forEach(i -> batch.add(i < part.size() ? before + i : -1));
    }
    return batch;
  }

  @Test
  void anEpochHasEveryExampleOnceInBatchesOfTheRightSize() {
    SplittableRandom random = new SplittableRandom(3);
    for (int trial = 0; trial < 300; trial++) {
      int[] sizes =
          random.ints(1 + random.nextInt(9), 0, 4).map(e -> random.nextInt(1 << (2 * e))).toArray();
      sizes[random.nextInt(sizes.length)]++;
      int total = Arrays.stream(sizes).sum();
      int batchSize = 1 + random.nextInt(total + 2);
      Sampling sampling = Sampling.shuffled(batchSize, trial);
      long perEpoch = sampling.stepsPerEpoch(total);
      long epoch = random.nextLong(1L << 40);
      List<Integer> seen = new ArrayList<>();
      for (long step = 0; step < perEpoch; step++) {
        List<Integer> batch = batch(sizes, sampling, epoch * perEpoch + step);
        assertThat(batch).hasSize(Math.min(batchSize, total - seen.size()));
        seen.addAll(batch);
      }
      Collections.sort(seen);
      assertThat(seen).isEqualTo(IntStream.range(0, total).boxed().toList());
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void everyExampleIsEquallyLikelyHoweverSkewedThePartitions(boolean withReplacement) {
    int[] sizes = {1, 0, 33, 2, 0, 3, 1};
    Sampling sampling = withReplacement ? Sampling.random(4, 5) : Sampling.shuffled(4, 5);
    int[] counts = new int[40];
    for (long epoch = 0; epoch < 20_000; epoch++) {
      List<Integer> batch = batch(sizes, sampling, 10 * epoch + 3);
      assertThat(batch).hasSize(4);
      batch.forEach(example -> counts[example]++);
    }
    for (int count : counts) {
      assertThat(count).isCloseTo(2000, within(180)); // Four deviations.
    }
  }

  @Test
  void neighboursMeetInABatchAsOftenAsChanceHasIt() {
    int together = 0;
    for (long step = 0; step < 20_000; step++) {
      together +=
          batch(new int[] {100}, Sampling.shuffled(10, 1), step).containsAll(List.of(7, 8)) ? 1 : 0;
    }
    assertThat(together).isCloseTo(2000 * 9 / 99, within(52)); // Four deviations.
  }

  @Test
  void seedsAndEpochsHaveOrdersOfTheirOwn() {
    int[] sizes = {50, 50};
    assertThat(
            List.of(
                batch(sizes, Sampling.shuffled(10, 0), 0),
                batch(sizes, Sampling.shuffled(10, 0), 10),
                batch(sizes, Sampling.shuffled(10, 1), 0),
                batch(sizes, Sampling.random(10, 0), 1),
                batch(sizes, Sampling.random(10, 1), 0)))
        .doesNotHaveDuplicates();
  }

  @Test
  void splitsMoreExamplesThanAnIntCounts() {
    int[] sizes = new int[1000];
    Arrays.fill(sizes, Integer.MAX_VALUE);
    BatchSplitter splitter = splitter(sizes);
    assertThat(splitter.split(Sampling.fullBatch(), 9))
        .hasSize(1000)
        .allMatch(part -> part.count() == Integer.MAX_VALUE);
    List<PartitionBatch> last = splitter.split(Sampling.shuffled(1000, 1), Integer.MAX_VALUE - 1);
    assertThat(last.stream().mapToInt(PartitionBatch::count).sum()).isEqualTo(1000);
    last.forEach(
        part -> part.examples().forEach(i -> assertThat(i).isBetween(0, Integer.MAX_VALUE - 1)));
  }

  @Test
  void aPartitionWithNothingToDoGetsNoTask() {
    assertThat(splitter(9, 9, 9, 9).split(Sampling.online(1), 0)).hasSize(1);
    assertThat(splitter(0, 9, 0, 1).split(Sampling.fullBatch(), 0))
        .map(PartitionBatch::partition)
        .containsExactly(1, 3);
  }
}
