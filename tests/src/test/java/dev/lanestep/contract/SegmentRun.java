package dev.lanestep.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.lanestep.Operands;
import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import dev.lanestep.Sgd;
import dev.lanestep.Span;
import dev.lanestep.Updater;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** Steps on a confined {@code MemorySegment}, which on JDK 17 takes a JVM with another flag. */
final class SegmentRun {
  /** Enough for other threads to be called, which may not touch the segment. */
  private static final int LENGTH = 1 << 20;

  private static final int ROUNDS = 10;
  private static final boolean INCUBATING = Runtime.version().feature() == 17;
  private static final String PACKAGE =
      INCUBATING ? "jdk.incubator.foreign." : "java.lang.foreign.";

  private SegmentRun() {}

  public static void main(String[] args) throws Exception {
    Class<?> scopes = Class.forName(PACKAGE + (INCUBATING ? "ResourceScope" : "Arena"));
    AutoCloseable scope =
        (AutoCloseable)
            scopes.getMethod(INCUBATING ? "newConfinedScope" : "ofConfined").invoke(null);
    FloatBuffer confined = allocate(scopes, scope);
    float[] heap = new float[LENGTH];
    float[] heapGradient = filled(1);
    FloatBuffer gradient = FloatBuffer.wrap(filled(1));
    Optimizer optimizer =
        Optimizer.builder(Sgd.defaults())
            .learningRate(1)
            .add(
                Parameter.of("heap", heap, heapGradient),
                Parameter.of("segment", confined, gradient))
            .build();
    Updater updater = Updater.of(Sgd.defaults());
    Operands[] operands = {
      Operands.of("heap", Span.of(heap), Span.of(heapGradient)),
      Operands.of("segment", Span.of(confined), Span.of(gradient))
    };
    Path checkpoint = Path.of(System.getProperty("checkpoint"));
    optimizer.save(checkpoint);
    byte[] saved = Files.readAllBytes(checkpoint);
    List<ThrowingCallable> calls =
        List.of(
            optimizer::step,
            () -> optimizer.accumulate(1),
            () -> updater.apply(1, 1, operands),
            () -> optimizer.save(checkpoint),
            () -> optimizer.load(checkpoint));

    for (int round = 0; round < ROUNDS; round++) {
      optimizer.step();
      updater.apply(1, 1, operands);
    }
    FutureTask<Void> elsewhere = new FutureTask<>(() -> assertRefused(calls), null);
    new Thread(elsewhere).start();
    elsewhere.get();
    optimizer.step();
    assertThat(confined).isEqualTo(FloatBuffer.wrap(heap));
    System.out.println("confined");

    scope.close();
    assertRefused(calls);
    assertThat(heap).isEqualTo(filled(-2 * ROUNDS - 1));
    assertThat(optimizer.stepCount()).isEqualTo(ROUNDS + 1);
    assertThat(Files.readAllBytes(checkpoint)).isEqualTo(saved);
    System.out.println("closed");
  }

  private static void assertRefused(List<ThrowingCallable> calls) {
    for (ThrowingCallable call : calls) {
      assertThatIllegalStateException()
          .isThrownBy(call)
          .withMessageContainingAll("\"segment\"", "closed, or confined");
    }
  }

  private static FloatBuffer allocate(Class<?> scopes, Object scope) throws Exception {
    Class<?> segments = Class.forName(PACKAGE + "MemorySegment");
    long bytes = (long) LENGTH * Float.BYTES;
    Object segment =
        INCUBATING
            ? segments.getMethod("allocateNative", long.class, scopes).invoke(null, bytes, scope)
            : scopes.getMethod("allocate", long.class).invoke(scope, bytes);
    ByteBuffer view = (ByteBuffer) segments.getMethod("asByteBuffer").invoke(segment);
    return view.order(ByteOrder.nativeOrder()).asFloatBuffer();
  }

  private static float[] filled(float value) {
    float[] values = new float[LENGTH];
    Arrays.fill(values, value);
    return values;
  }
}
