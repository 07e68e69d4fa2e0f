package dev.lanestep.contract;

import static java.nio.ByteOrder.BIG_ENDIAN;
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.lanestep.Operands;
import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import dev.lanestep.Sgd;
import dev.lanestep.Span;
import dev.lanestep.Updater;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.util.List;
import java.util.SplittableRandom;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Views of the same bytes are refused on any JDK, and looking for them leaves no trace. */
class OverlapTest {
  private static final int BYTES = 96;

  /** A view of 16 bytes. */
  private record View(ByteBuffer memory, int start, boolean doubles, ByteOrder order) {
    static final int SIZE = 16;

    Parameter parameter(String name) {
      return doubles
          ? Parameter.of(name, bytes().asDoubleBuffer(), DoubleBuffer.allocate(2))
          : Parameter.of(name, bytes().asFloatBuffer(), FloatBuffer.allocate(4));
    }

    ByteBuffer bytes() {
      return memory.slice(start, SIZE).order(order);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void twoViewsAreRefusedExactlyIfTheyShareAByte(boolean direct) {
    // Zeros and set bits could be taken for a mark; noise has NaNs, whose bits must come back.
    byte[] noise = new byte[BYTES];
    new SplittableRandom(1).nextBytes(noise);
    byte[] nans = new byte[BYTES];
    for (int i = 0; i < BYTES; i++) {
      nans[i] = (byte) (i % 2 == 0 ? 0xFF : 0x81);
    }
    for (byte[] contents : List.of(new byte[BYTES], noise, nans)) {
      ByteBuffer memory = allocate(direct).put(0, contents);
      for (int kinds = 0; kinds < 8; kinds++) {
        View fixed = new View(memory, 40, (kinds & 1) == 0, LITTLE_ENDIAN);
        ByteOrder order = (kinds & 4) == 0 ? LITTLE_ENDIAN : BIG_ENDIAN;
        for (int shift = -20; shift <= 20; shift++) {
          View moved = new View(memory, 40 + shift, (kinds & 2) == 0, order);
          if (Math.abs(shift) < View.SIZE) {
            refused(() -> build(fixed.parameter("a"), moved.parameter("b")), "\"a\"", "\"b\"");
          } else {
            build(fixed.parameter("a"), moved.parameter("b"));
          }
          assertThat(memory).isEqualTo(ByteBuffer.wrap(contents));
        }
      }
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void duplicatesAndSlicesAreRefusedInEveryRole(boolean direct) {
    FloatBuffer all = allocate(direct).asFloatBuffer();
    Parameter whole = parameter("whole", all);
    refused(() -> build(whole, parameter("copy", all.duplicate())), "\"whole\"", "\"copy\"");
    refused(() -> build(whole, parameter("inner", all.slice(7, 1))), "\"whole\"", "\"inner\"");
    refused(() -> build(parameter("inner", all.slice(7, 1)), whole), "\"whole\"", "\"inner\"");
    refused(() -> build(Parameter.of("w", all.slice(0, 4), all.slice(3, 4))), "\"w\"");
    Parameter first = Parameter.of("a", FloatBuffer.allocate(4), all.slice(0, 4));
    Parameter second = Parameter.of("b", FloatBuffer.allocate(4), all.slice(3, 4));
    refused(() -> build(first, second), "\"a\"", "\"b\"");
    Parameter beside = Parameter.of("b", all.slice(4, 4), all.slice(8, 4));
    assertThat(build(first, beside, parameter("empty", all.slice(2, 0))).step().applied()).isTrue();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anUpdaterRefusesThemWithinATensorAndBetweenTensors(boolean direct) {
    FloatBuffer all = allocate(direct).asFloatBuffer();
    refused(() -> operands("a", all, 0, 3, 8), "\"a\"");
    refused(() -> operands("a", all, 0, 4, 7), "\"a\"");
    Updater updater = Updater.of(Sgd.defaults().withMomentum(0.5));
    Operands first = operands("a", all, 0, 4, 8);
    refused(() -> updater.apply(1, 1, first, operands("b", all, 11, 16, 20)), "\"a\"", "\"b\"");
    assertThat(updater.apply(1, 1, first, operands("b", all, 12, 16, 20))).isTrue();
  }

  private static Operands operands(String name, FloatBuffer all, int p, int g, int state) {
    return Operands.of(
        name, Span.of(all.slice(p, 4)), Span.of(all.slice(g, 4)), Span.of(all.slice(state, 4)));
  }

  private static ByteBuffer allocate(boolean direct) {
    return direct ? ByteBuffer.allocateDirect(BYTES) : ByteBuffer.allocate(BYTES);
  }

  private static Parameter parameter(String name, FloatBuffer weights) {
    return Parameter.of(name, weights, FloatBuffer.allocate(weights.remaining()));
  }

  private static Optimizer build(Parameter... parameters) {
    return Optimizer.builder(Sgd.defaults()).learningRate(1).add(parameters).build();
  }

  private static void refused(ThrowingCallable call, String... names) {
    assertThatIllegalArgumentException()
        .isThrownBy(call)
        .withMessageContaining("share memory")
        .withMessageContainingAll(names);
  }
}
