package dev.lanestep.bench.scenario;

import static dev.lanestep.bench.scenario.Algorithm.ADAGRAD;
import static dev.lanestep.bench.scenario.Algorithm.ADAM;
import static dev.lanestep.bench.scenario.Algorithm.ADAMW;
import static dev.lanestep.bench.scenario.Algorithm.MOMENTUM;
import static dev.lanestep.bench.scenario.Algorithm.SGD;

import java.util.List;

/**
 * The scenarios of the published comparison, a section at a time.
 *
 * @param threads the thread counts that each shape is run on
 */
public record Program(
    Work work, List<Algorithm> algorithms, List<String> shapes, List<Integer> threads) {
  private static final List<Algorithm> ALL = List.of(Algorithm.values());
  private static final List<Integer> ONE = List.of(1);
  private static final List<Integer> BOTH = List.of(1, 2);
  private static final List<String> THREE_SIZES = List.of("30011", "262144", "16777216");

  public static final List<Program> SECTIONS =
      List.of(
          new Program(
              Work.BARE, ALL, List.of("4096", "30011", "262144", "1000003", "67108864"), BOTH),
          new Program(Work.BARE, List.of(SGD, ADAMW), List.of("16", "100", "1000"), ONE),
          new Program(
              Work.BARE, List.of(ADAMW), List.of("400x777", "3000x96", "resnet50", "gpt2"), BOTH),
          new Program(Work.WHOLE, List.of(ADAMW), THREE_SIZES, BOTH),
          new Program(Work.ACCUMULATE4, List.of(ADAMW), THREE_SIZES, BOTH),
          new Program(Work.ACCUMULATE16, List.of(ADAMW), THREE_SIZES, BOTH),
          new Program(
              Work.DOUBLE, List.of(MOMENTUM, ADAMW), List.of("15005", "131072", "8388608"), ONE),
          new Program(Work.SPARSE, List.of(SGD, ADAGRAD, ADAM), List.of("100000", "5000000"), ONE),
          new Program(
              Work.FEATURES, ALL, List.of("37", "777x53", "21001", "333331", "20000003"), ONE),
          new Program(Work.HISTORY, List.of(MOMENTUM, ADAMW), List.of("30011"), ONE));

  public List<Scenario> scenarios() {
    return algorithms.stream()
        .flatMap(
            algorithm ->
                threads.stream()
                    .flatMap(
                        n -> shapes.stream().map(shape -> new Scenario(work, algorithm, shape, n))))
        .toList();
  }
}
