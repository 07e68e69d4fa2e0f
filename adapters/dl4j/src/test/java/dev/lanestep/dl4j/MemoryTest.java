package dev.lanestep.dl4j;

import static dev.lanestep.dl4j.Networks.assertClose;
import static dev.lanestep.dl4j.Networks.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.withinPercentage;
import static org.nd4j.linalg.api.buffer.DataType.DOUBLE;
import static org.nd4j.linalg.api.buffer.DataType.FLOAT;
import static org.nd4j.linalg.api.buffer.DataType.HALF;
import static org.nd4j.linalg.indexing.NDArrayIndex.all;
import static org.nd4j.linalg.indexing.NDArrayIndex.interval;

import dev.lanestep.Updater;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.memory.MemoryWorkspace;
import org.nd4j.linalg.api.memory.conf.WorkspaceConfiguration;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.learning.GradientUpdater;
import org.nd4j.linalg.learning.config.Adam;
import org.nd4j.linalg.learning.config.IUpdater;
import org.nd4j.linalg.learning.config.Nesterovs;

/** Arrays of every layout, type and lifetime are updated where they are, or refused. */
class MemoryTest {
  private static final int LENGTH = 24;

  /** Ways to take {@link #LENGTH} elements from an array of twice as many. */
  enum Layout {
    AT_AN_OFFSET,
    VIEW_OF_A_VIEW,
    EVERY_OTHER,
    MATRIX,
    TRANSPOSED,
    SOME_COLUMNS,
    ONE_COLUMN;

    INDArray of(INDArray whole) {
      return switch (this) {
        case AT_AN_OFFSET -> whole.get(interval(5, 29));
        case VIEW_OF_A_VIEW -> whole.get(interval(3, 40)).get(interval(7, 31));
        case EVERY_OTHER -> whole.get(interval(1, 2, 48));
        case MATRIX -> AT_AN_OFFSET.of(whole).reshape(4, 6);
        case TRANSPOSED -> MATRIX.of(whole).transpose();
        case SOME_COLUMNS -> whole.reshape(6, 8).get(all(), interval(1, 5));
        case ONE_COLUMN -> whole.reshape(24, 2).get(all(), interval(1, 2));
      };
    }
  }

  @ParameterizedTest
  @EnumSource
  void updatesAGradientInPlaceAndNothingAroundIt(Layout layout) {
    for (DataType type : new DataType[] {FLOAT, DOUBLE, HALF, DataType.BFLOAT16}) {
      for (Kind kind : Kind.values()) {
        INDArray actual = random(1, 2 * LENGTH, type);
        INDArray expected = actual.dup();
        INDArray update = layout.of(expected).dup('c');
        start(kind.unusual(), type).applyUpdater(update.reshape(LENGTH), 0, 0);
        layout.of(expected).assign(update);

        start(LanestepUpdater.of(kind.unusual()), type).applyUpdater(layout.of(actual), 0, 0);

        assertClose(kind + " on " + type, actual, expected, 1e-6);
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void updatesStateInPlaceAndNothingAroundIt(Layout layout) {
    IUpdater updater = Kind.NESTEROVS.unusual();
    INDArray actual = random(1, 2 * LENGTH, DOUBLE);
    INDArray expected = actual.dup();
    INDArray velocity = layout.of(expected).dup('c');
    INDArray expectedUpdate = step(updater.instantiate(Map.of("V", velocity), false), 0);
    layout.of(expected).assign(velocity);

    INDArray update =
        step(LanestepUpdater.of(updater).instantiate(Map.of("V", layout.of(actual)), false), 0);

    assertClose("update", update, expectedUpdate, 1e-14);
    assertClose("state", actual, expected, 1e-14);
  }

  @Test
  void halfPrecisionNetworksGetDl4jsVeryBits() {
    IUpdater updater = Kind.NESTEROVS.unusual();
    Networks.trainSideBySide(
        Networks.stack(updater, HALF), Networks.stack(LanestepUpdater.of(updater), HALF), 3);
  }

  @Test
  void followsStateThatIsReplacedAndSettingsThatChange() {
    GradientUpdater<?> dl4j = start(new Adam(), DOUBLE);
    GradientUpdater<?> lanestep = start(LanestepUpdater.of(new Adam()), DOUBLE);
    INDArray gradient = step(lanestep, 0);
    INDArray oldState = lanestep.getState().get("M");
    double[] oldValues = values(oldState);
    for (GradientUpdater<?> updater : new GradientUpdater<?>[] {dl4j, lanestep}) {
      updater.setStateViewArray(Nd4j.ones(DOUBLE, 2 * LENGTH), new long[] {LENGTH}, 'c', false);
      ((Adam) updater.getConfig()).setBeta1(0.5);
    }

    lanestep.applyUpdater(gradient.assign(random(1, LENGTH, DOUBLE)), 1, 0);

    assertClose("update", gradient, step(dl4j, 1), 1e-14);
    assertThat(values(oldState)).isEqualTo(oldValues);
  }

  @Test
  void followsAGradientThroughAWorkspaceAndRefusesItAfterwards() {
    GradientUpdater<?> dl4j = start(new Adam(), DOUBLE);
    GradientUpdater<?> lanestep = start(LanestepUpdater.of(new Adam()), DOUBLE);
    WorkspaceConfiguration small = WorkspaceConfiguration.builder().initialSize(1 << 16).build();
    INDArray[] gradients = new INDArray[3];
    for (int step = 0; step < gradients.length; step++) {
      try (MemoryWorkspace workspace =
          Nd4j.getWorkspaceManager().getAndActivateWorkspace(small, "MemoryTest")) {
        workspace.alloc(64 + 64L * (step / 2), DOUBLE, false); // The last gradient lies elsewhere.
        gradients[step] = step(lanestep, step);
        assertClose("update", gradients[step], step(dl4j, step), 1e-14);
        if (step > 0) {
          assertThatThrownBy(() -> lanestep.applyUpdater(gradients[0], 9, 0))
              .hasMessageContaining("outdated workspace pointer");
        }
      }
    }
    assertThatThrownBy(() -> lanestep.applyUpdater(gradients[2], 9, 0))
        .hasMessageContaining("leaked workspace pointer");
  }

  @Test
  void refusesMemoryThatHasBeenFreed() {
    INDArray state = Nd4j.zeros(DOUBLE, 2 * LENGTH);
    GradientUpdater<?> updater = LanestepUpdater.of(new Adam()).instantiate(state, true);
    INDArray gradient = step(updater, 0);
    gradient.close();
    assertThatIllegalStateException()
        .isThrownBy(() -> updater.applyUpdater(gradient, 1, 0))
        .withMessage("The gradient has been closed");
    state.close();
    assertThatIllegalStateException()
        .isThrownBy(() -> step(updater, 1))
        .withMessage("The updater state has been closed");
  }

  @Test
  void refusesAGradientThatDoesNotMatchTheState() {
    GradientUpdater<?> updater = start(LanestepUpdater.of(new Adam()), FLOAT);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> updater.applyUpdater(random(0, LENGTH, DOUBLE), 0, 0))
        .withMessageContaining("24 elements of DOUBLE");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> updater.applyUpdater(random(0, LENGTH + 1, FLOAT), 0, 0))
        .withMessageContaining("25 elements of FLOAT");
  }

  @ParameterizedTest
  @EnumSource(names = {"FLOAT", "DOUBLE", "HALF", "BFLOAT16"})
  void aBadElementChangesNothing(DataType type) {
    for (double bad : new double[] {Double.NaN, Double.NEGATIVE_INFINITY}) {
      for (Layout layout : new Layout[] {Layout.AT_AN_OFFSET, Layout.EVERY_OTHER}) {
        GradientUpdater<?> updater = start(LanestepUpdater.of(new Adam()), type);
        INDArray gradient = layout.of(random(0, 2 * LENGTH, type)).putScalar(LENGTH - 1, bad);
        double[] before = values(gradient);

        assertThatThrownBy(() -> updater.applyUpdater(gradient, 0, 0))
            .isInstanceOf(ArithmeticException.class);

        assertThat(values(gradient)).isEqualTo(before);
        updater.getState().values().forEach(state -> assertThat(values(state)).containsOnly(0));
      }
    }
  }

  @Test
  void refusesAnNd4jWhoseAddressesLackTheOffsetOfAView() {
    Addresses.prove(Addresses::of);
    assertThatIllegalStateException()
        .isThrownBy(() -> Addresses.prove(MemoryTest::addressWithoutOffset))
        .withMessageContaining("1.0.0-M2.1");
  }

  private static long addressWithoutOffset(INDArray array) {
    return Addresses.of(array) - array.offset() * array.dataType().width();
  }

  @ParameterizedTest
  @EnumSource
  void keepsTheVelocityAtAMomentumOfZero(Layout layout) {
    Nesterovs plain = new Nesterovs(0.5, 0);
    INDArray gradient = layout.of(random(0, 2 * LENGTH, DOUBLE));
    INDArray expected = gradient.mul(0.5);
    INDArray velocity = Layout.TRANSPOSED.of(random(1, 2 * LENGTH, DOUBLE));

    LanestepUpdater.of(plain)
        .instantiate(Map.of("V", velocity), false)
        .applyUpdater(gradient, 0, 0);

    assertClose("update", gradient, expected, 0);
    assertClose("velocity", velocity, expected.neg(), 0);
  }

  @ParameterizedTest
  @EnumSource(names = {"DOUBLE", "HALF"})
  void refusesARateThatIsNotANumber(DataType type) {
    GradientUpdater<?> updater = start(LanestepUpdater.of(new Adam()), type);
    updater.getConfig().setLrAndSchedule(Double.NaN, null);
    assertThatThrownBy(() -> updater.applyUpdater(random(0, LENGTH, type), 0, 0))
        .hasMessageContaining("rate");
    assertThat(values(updater.getState().get("M"))).containsOnly(0);
  }

  @ParameterizedTest
  @EnumSource(names = {"FLOAT", "DOUBLE"})
  void aLongBlockIsCutIntoPiecesOfOneCall(DataType type) {
    INDArray[] arrays = {random(0, LENGTH, type), Nd4j.zeros(type, LENGTH)};
    INDArray expected = arrays[0].dup();
    start(Kind.NESTEROVS.unusual(), type).applyUpdater(expected, 0, 0);
    var pieces = new NativeOperands(10).of(arrays, true);
    Updater updater = Updater.of(Formula.of(Kind.NESTEROVS.unusual(), 0, 0).rule());

    updater.apply(1, 0.2, pieces);

    assertThat(pieces).hasSize(3);
    assertClose("update", arrays[0], expected, 1e-6);
    arrays[0].putScalar(21, Double.NaN);
    assertThatThrownBy(() -> updater.apply(2, 0.2, pieces)).hasMessageContaining("from 20");
  }

  @ParameterizedTest
  @EnumSource(names = {"AMSGRAD", "NESTEROVS"})
  void aBlockLargeEnoughForSeveralThreadsAgrees(Kind kind) {
    int length = 600_011;
    GradientUpdater<?> dl4j = start(kind.unusual(), FLOAT, length);
    GradientUpdater<?> lanestep = start(LanestepUpdater.of(kind.unusual()), FLOAT, length);
    for (int step = 0; step < 2; step++) {
      INDArray actual = random(step, length, FLOAT);
      INDArray expected = actual.dup();
      dl4j.applyUpdater(expected, step, 0);
      lanestep.applyUpdater(actual, step, 0);
      assertClose("update", actual, expected, 1e-6);
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"ADAM", "AMSGRAD", "ADAMAX"})
  void aRateOfZeroMovesNothingWhereDl4jCreeps(Kind kind) {
    IUpdater updater = kind.defaults();
    updater.setLrAndSchedule(0, null);
    assertThat(values(step(start(updater, DOUBLE), 0))).doesNotContain(0.0, -0.0);
    INDArray update = step(start(LanestepUpdater.of(updater), DOUBLE), 0);
    assertClose("update", update, Nd4j.zeros(DOUBLE, LENGTH), 0);
  }

  @ParameterizedTest
  @EnumSource
  void zeroAndTinyGradientsAgreePastAFlush(Kind kind) {
    INDArray gradient = Nd4j.createFromArray(0f, 1e-12f, -1e-8f, 1e-4f, 1e6f);
    GradientUpdater<?> dl4j = start(kind.defaults(), FLOAT, 5);
    GradientUpdater<?> lanestep = start(LanestepUpdater.of(kind.defaults()), FLOAT, 5);
    for (int step = 0; step < 34; step++) {
      INDArray actual = gradient.dup();
      INDArray expected = gradient.dup();
      dl4j.applyUpdater(expected, step, 0);
      lanestep.applyUpdater(actual, step, 0);
      for (int i = 0; i < 5; i++) {
        // DL4J takes 1 - beta2 in float, which is off by 1e-5 of itself.
        assertThat(actual.getDouble(i)).isCloseTo(expected.getDouble(i), withinPercentage(0.01));
      }
    }
  }

  private static GradientUpdater<?> start(IUpdater updater, DataType type) {
    return start(updater, type, LENGTH);
  }

  private static GradientUpdater<?> start(IUpdater updater, DataType type, int length) {
    return updater.instantiate(Nd4j.create(type, updater.stateSize(length)), true);
  }

  /** Returns the update for a seeded gradient. */
  private static INDArray step(GradientUpdater<?> updater, int iteration) {
    INDArray gradient = random(iteration, LENGTH, DOUBLE);
    updater.applyUpdater(gradient, iteration, 0);
    return gradient;
  }

  private static INDArray random(int seed, int length, DataType type) {
    double[] values = new Random(seed).doubles(length, -1, 1).toArray();
    return Nd4j.create(type, length).assign(Nd4j.createFromArray(values).castTo(type));
  }
}
