package dev.lanestep.contract;

import static dev.lanestep.contract.BuilderTest.refused;
import static dev.lanestep.contract.Layer.LENGTH;
import static dev.lanestep.contract.Layer.filled;
import static dev.lanestep.contract.Numbers.assertAll;
import static dev.lanestep.contract.Numbers.noise;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lanestep.AdaGrad;
import dev.lanestep.Adam;
import dev.lanestep.NaturalGradient;
import dev.lanestep.NonFinite;
import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import dev.lanestep.ParameterGroup;
import dev.lanestep.Schedule;
import dev.lanestep.Sgd;
import dev.lanestep.StepResult;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class GroupTest {
  private final Layer main = new Layer("main", Storage.FLOAT, new double[1]);
  private final Layer member = new Layer("member", Storage.DOUBLE, new double[1]);
  private final ParameterGroup group = ParameterGroup.of(member.parameter);

  @Test
  void aGroupStepsAsAnOptimizerOfItsOwnWould() {
    Schedule schedule = step -> 0.1 / (double) (step + 1);
    Setup.forEach(
        Setup::isElementwise,
        setup -> {
          Layer alone = new Layer("w", setup.storage(), noise(LENGTH, 1));
          Layer grouped = new Layer("w", setup.storage(), noise(LENGTH, 1));
          Layer other = new Layer("other", setup.storage(), noise(LENGTH, 2));
          Optimizer own = setup.optimizer(alone).learningRate(schedule).build();
          ParameterGroup its =
              ParameterGroup.of(List.of(grouped.parameter))
                  .withLearningRate(schedule)
                  .withRule(setup.spec().rule());
          Optimizer shared = other.optimizer(Adam.defaults(), 5).add(its).build();
          for (int step = 0; step < 3; step++) {
            for (Layer layer : List.of(alone, grouped, other)) {
              layer.setGradient(noise(LENGTH, 10 + step));
            }
            own.step();
            shared.step();
          }
          assertThat(setup.snapshot(shared, grouped)).isEqualTo(setup.snapshot(own, alone));
        });
  }

  @Test
  void whatAGroupDoesNotSetComesFromTheOptimizer() {
    member.fillGradient(3);
    ParameterGroup slow = group.withLearningRate(0.25);
    ParameterGroup adam = group.withRule(Adam.defaults());
    assertThat(sgd(group).build().step()).isEqualTo(new StepResult(true, 3, 1));
    assertAll(member.weights(), -3);
    assertThat(sgd(slow).build().step().learningRate()).isEqualTo(1);
    assertAll(member.weights(), -3.75);
    sgd(adam).build().step();
    assertAll(member.weights(), -4.75);
  }

  @Test
  void clippingIsGlobal() {
    main.fillGradient(3);
    member.fillGradient(4);
    assertThat(sgd(group.withLearningRate(10)).clipNorm(1).build().step().gradientNorm())
        .isEqualTo(5);
    assertAll(main.weights(), -0.6);
    assertAll(member.weights(), -8);
  }

  @ParameterizedTest
  @EnumSource
  void theNaturalGradientIsDampedByTheGlobalNormAfterClipping(Storage storage) {
    double infinity = Double.POSITIVE_INFINITY;
    for (double[] run : new double[][] {{1, infinity}, {1, 2}, {1e-3, 9}, {1e20, infinity}}) {
      Layer layer = new Layer("w", storage, filled(4, 0));
      layer.fillGradient(2 * run[0]);
      main.fillGradient(3 * run[0]);
      sgd(ParameterGroup.of(layer.parameter).withRule(NaturalGradient.defaults()))
          .onNonFinite(NonFinite.UNCHECKED)
          .clipNorm(run[1])
          .build()
          .step();
      double norm = Math.min(5 * run[0], run[1]);
      assertAll(layer.weights(), -0.4 * norm / (1 + norm * norm));
    }
  }

  @Test
  void eachGroupHasItsOwnRulesGradientLimit() {
    Optimizer optimizer = sgd(group.withRule(AdaGrad.defaults())).build();
    main.fillGradient(1e37);
    member.fillGradient(1e146);
    assertThatThrownBy(optimizer::step).hasMessageContainingAll("\"member\"", "for AdaGrad");
    assertThat(main.weights()).containsOnly(0);
    member.fillGradient(1e144);
    assertThat(optimizer.step().applied()).isTrue();
  }

  @Test
  void aBadRateInOneGroupStopsThemAll() {
    Optimizer optimizer = sgd(group.withLearningRate(step -> -1)).build();
    main.fillGradient(1);
    assertThatIllegalArgumentException()
        .isThrownBy(optimizer::step)
        .withMessageContaining("at step 0 is -1.0");
    assertThat(main.weights()).containsOnly(0);
    assertThat(optimizer.stepCount(main.parameter)).isZero();
  }

  @Test
  void groupsAreCheckedAtBuild() {
    refused(sgd(group.withLearningRate(-1)), "the learning rate must be");
    refused(sgd(group.withRule(Sgd.defaults().withMomentum(1))), "Sgd: momentum must be");
    refused(sgd(group).add(group), "\"member\" is added twice");
    refused(
        Optimizer.builder(Sgd.defaults()).learningRate(-1).add(group.withLearningRate(1)),
        "the learning rate must be");
  }

  private Optimizer.Builder sgd(ParameterGroup added) {
    return main.optimizer(Sgd.defaults(), 1).add(added);
  }

  @Test
  void equalGroupsShareTheWorkOfAStep() {
    int[] asked = new int[1];
    Schedule counting = step -> ++asked[0];
    Optimizer.Builder builder = Optimizer.builder(Sgd.defaults()).learningRate(0);
    float[][] weights = new float[3][1];
    for (int i = 0; i < weights.length; i++) {
      builder.add(
          ParameterGroup.of(Parameter.of("p" + i, weights[i], new float[] {1}))
              .withRule(Sgd.defaults().withMomentum(0.5))
              .withLearningRate(counting));
    }

    builder.build().step();

    assertThat(asked[0]).isOne();
    assertThat(weights).isDeepEqualTo(new float[][] {{-1}, {-1}, {-1}});
  }
}
