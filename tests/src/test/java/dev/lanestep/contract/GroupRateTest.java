package dev.lanestep.contract;

import static dev.lanestep.contract.BuilderTest.refused;
import static dev.lanestep.contract.Layer.LENGTH;
import static dev.lanestep.contract.Numbers.assertAll;
import static dev.lanestep.contract.Numbers.noise;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.lanestep.Optimizer;
import dev.lanestep.ParameterGroup;
import dev.lanestep.Schedule;
import dev.lanestep.Sgd;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** How a group's rate goes with the optimizer's, and which of them a step reports. */
class GroupRateTest {
  private static final Schedule COSINE = Schedule.cosine(0.1, 0, 10);

  private final Layer main = new Layer("main", Storage.FLOAT, new double[1]);
  private final Layer member = new Layer("member", Storage.FLOAT, new double[1]);
  private final ParameterGroup group = ParameterGroup.of(member.parameter);

  @ParameterizedTest
  @EnumSource
  void aGroupTakesItsShareOfTheSchedule(Storage storage) {
    Layer layer = new Layer(storage, 0);
    Optimizer optimizer =
        sgd(COSINE).add(ParameterGroup.of(layer.parameter).withRateScale(0.1)).build();
    layer.fillGradient(1);
    for (int step = 0; step < 10; step++) {
      optimizer.step();
    }
    assertAll(layer.weights(), -0.055);
  }

  @Test
  void aScaledGroupStepsAsOneWithTheScaledScheduleDoes() {
    Setup.forEach(
        setup -> {
          Layer alone = new Layer("w", setup.storage(), noise(LENGTH, 1));
          Layer scaled = new Layer("w", setup.storage(), noise(LENGTH, 1));
          Optimizer own =
              setup.optimizer(alone).learningRate(step -> 0.3 * COSINE.rate(step)).build();
          ParameterGroup its =
              ParameterGroup.of(scaled.parameter).withRateScale(0.3).withRule(setup.spec().rule());
          Optimizer shared =
              sgd(COSINE).statePrecision(setup.storage().precision()).add(its).build();
          for (int step = 0; step < 3; step++) {
            alone.setGradient(noise(LENGTH, 10 + step));
            scaled.setGradient(noise(LENGTH, 10 + step));
            own.step();
            shared.step();
          }
          assertThat(setup.snapshot(shared, scaled)).isEqualTo(setup.snapshot(own, alone));
        });
  }

  @Test
  void aGroupThatWouldMissTheScheduleIsRefused() {
    for (Schedule schedule : List.of(COSINE, Schedule.constant(1).withWarmUp(5), step -> 1)) {
      refused(
          sgd(schedule).add(group.withLearningRate(1e-4)), "withRateScale", "Schedule.constant");
    }
  }

  @Test
  void aFixedRateIsTakenWhereItIsPlainlyMeant() {
    member.fillGradient(1);
    sgd(COSINE).add(group.withLearningRate(0)).build().step();
    assertAll(member.weights(), 0);
    sgd(COSINE).add(group.withLearningRate(Schedule.constant(1))).build().step();
    assertAll(member.weights(), -1);
    sgd(Schedule.constant(5)).add(group.withLearningRate(2)).build().step();
    assertAll(member.weights(), -3);
  }

  @ParameterizedTest
  @ValueSource(doubles = {-1, Double.NaN, Double.POSITIVE_INFINITY})
  void aBadScaleIsRefused(double scale) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> sgd(COSINE).add(group.withRateScale(scale)).build())
        .withMessageContaining("is " + scale);
  }

  @Test
  void aScaleDoesNotGoWithARate() {
    Schedule one = Schedule.constant(1);
    refused(sgd(one).add(group.withRateScale(2).withLearningRate(1)), "withRateScale");
    refused(sgd(one).add(group.withLearningRate(COSINE).withRateScale(2)), "withRateScale");
  }

  @Test
  void aStepReportsARateThatAParameterUsed() {
    Layer scaled = new Layer("scaled", Storage.FLOAT_ROWS, new double[1]);
    Optimizer optimizer =
        Optimizer.builder(Sgd.defaults())
            .learningRate(1)
            .add(group.withLearningRate(0.25))
            .add(ParameterGroup.of(scaled.parameter).withRateScale(0.5))
            .add(main.parameter)
            .build();
    assertThat(optimizer.step().learningRate()).isEqualTo(1);
    optimizer.freeze(main.parameter);
    assertThat(optimizer.step().learningRate()).isEqualTo(0.25);
    optimizer.freeze(member.parameter);
    assertThat(optimizer.step().learningRate()).isEqualTo(0.5);
    optimizer.freeze(scaled.parameter);
    assertThat(optimizer.step().learningRate()).isNaN();
    optimizer.unfreeze(main.parameter, member.parameter);
    assertThat(optimizer.step().learningRate()).isEqualTo(1);
  }

  @Test
  void aGroupWithAnEqualRateDoesNotHideTheOptimizers() {
    Layer equal = new Layer("equal", Storage.FLOAT, new double[1]);
    Optimizer optimizer =
        Optimizer.builder(Sgd.defaults())
            .learningRate(1)
            .add(group.withLearningRate(0.25))
            .add(ParameterGroup.of(equal.parameter).withLearningRate(1))
            .add(main.parameter)
            .build();
    assertThat(optimizer.step().learningRate()).isEqualTo(1);
  }

  @Test
  void aScheduleThatNoParameterFollowsIsNotAsked() {
    Schedule unasked =
        step -> {
          throw new AssertionError("it was asked");
        };
    Optimizer ownIsIdle = sgd(unasked).add(group.withLearningRate(COSINE)).build();
    ownIsIdle.freeze(main.parameter);
    assertThat(ownIsIdle.step().learningRate()).isEqualTo(0.1);
    Optimizer groupsIsIdle = sgd(COSINE).add(group.withLearningRate(unasked)).build();
    groupsIsIdle.freeze(member.parameter);
    assertThat(groupsIsIdle.step().learningRate()).isEqualTo(0.1);
  }

  private Optimizer.Builder sgd(Schedule schedule) {
    return Optimizer.builder(Sgd.defaults()).learningRate(schedule).add(main.parameter);
  }
}
