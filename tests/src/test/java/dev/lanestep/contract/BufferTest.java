package dev.lanestep.contract;

import static dev.lanestep.contract.Numbers.noise;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.lanestep.AdamW;
import dev.lanestep.Operands;
import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import dev.lanestep.Sgd;
import dev.lanestep.Span;
import dev.lanestep.Updater;
import dev.lanestep.fuzz.Region;
import dev.lanestep.fuzz.Tensor;
import dev.lanestep.reference.Precision;
import dev.lanestep.reference.TensorSpec;
import java.io.IOException;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What is particular to parameters in buffers. The other tests meet them as a {@link Storage}. */
class BufferTest {
  private static final String KINDS = "dev.lanestep.reference.TensorSpec$Storage#buffers";
  private static final int THREE_CHUNKS = 8204 + 7;

  @TempDir private Path directory;

  @ParameterizedTest
  @MethodSource(KINDS)
  void everyKindStepsSavesAndLoadsAsAnArrayDoes(TensorSpec.Storage kind) throws IOException {
    for (Storage type : List.of(Storage.FLOAT, Storage.DOUBLE, Storage.BFLOAT16)) {
      assertThat(checkpointOfARun(type, kind))
          .as("%s", type)
          .isEqualTo(checkpointOfARun(type, TensorSpec.Storage.ARRAY));
    }
  }

  private byte[] checkpointOfARun(Storage type, TensorSpec.Storage kind) throws IOException {
    Guarded weights = new Guarded(type.type(), kind, THREE_CHUNKS, 3);
    Guarded gradient = new Guarded(type.type(), kind, THREE_CHUNKS, 10);
    TensorSpec spec =
        new TensorSpec("w", type.type(), kind, THREE_CHUNKS, 1, TensorSpec.Group.NONE);
    Optimizer optimizer =
        Optimizer.builder(AdamW.defaults())
            .learningRate(0.1)
            .statePrecision(type.precision())
            .clipNorm(1)
            .zeroGradients(true)
            .add(new Tensor(spec, weights.region, gradient.region).parameter())
            .build();
    Path file = directory.resolve("run");
    weights.write(noise(THREE_CHUNKS, 1));
    gradient.write(noise(THREE_CHUNKS, 2));
    optimizer.step();
    double[] saved = weights.read();
    optimizer.save(file);
    weights.region.fill(0);
    optimizer.load(file);
    assertThat(weights.read()).isEqualTo(saved);
    for (int batch = 1; batch <= 2; batch++) {
      gradient.write(noise(THREE_CHUNKS, 2 + batch));
      optimizer.accumulate(batch);
    }
    optimizer.step();
    assertThat(gradient.read()).isEqualTo(new double[THREE_CHUNKS]);
    optimizer.save(file);
    return Files.readAllBytes(file);
  }

  @ParameterizedTest
  @MethodSource(KINDS)
  void positionAndLimitAreReadOnceAndNeverMoved(TensorSpec.Storage kind) {
    Region memory = Region.allocate(Precision.FLOAT, kind, 8);
    memory.fill(1);
    FloatBuffer buffer = memory.floatBuffer();
    FloatBuffer gradient = FloatBuffer.wrap(new float[] {1, 2});
    Parameter parameter = Parameter.of("w", buffer.position(1).limit(3), gradient);
    Span span = Span.of(buffer.limit(7).position(5));
    buffer.position(0).limit(1);

    optimizer(parameter).step();
    Updater.of(Sgd.defaults()).apply(1, 2, Operands.of("w", span, Span.of(gradient)));

    assertThat(memory.read()).containsExactly(1, 0, -1, 1, 1, -1, -3, 1);
    assertThat(List.of(buffer.position(), buffer.limit(), gradient.position(), gradient.limit()))
        .containsExactly(0, 1, 0, 2);
  }

  @ParameterizedTest
  @MethodSource(KINDS)
  void mistakesAreRefused(TensorSpec.Storage kind) {
    FloatBuffer floats = Region.allocate(Precision.FLOAT, kind, 4).floatBuffer();
    DoubleBuffer doubles = Region.allocate(Precision.DOUBLE, kind, 4).doubleBuffer();
    FloatBuffer other = FloatBuffer.allocate(4);
    refused(() -> Parameter.of("w", floats.asReadOnlyBuffer(), other), "read-only");
    refused(() -> Parameter.of("w", other, floats.asReadOnlyBuffer()), "read-only");
    refused(() -> Parameter.of("w", doubles.asReadOnlyBuffer(), doubles), "read-only");
    refused(() -> optimizer(Parameter.of("w", floats, FloatBuffer.allocate(3))), "length 3");
    refused(() -> optimizer(Parameter.of("w", doubles, doubles)), "share memory");
    Parameter low = Parameter.of("w", floats.limit(3), other.limit(3));
    Parameter high = Parameter.of("v", floats.limit(4).position(2), FloatBuffer.allocate(2));
    refused(() -> optimizer(low, high), "share memory");
  }

  @Test
  void aBufferIsKnownToShareTheArrayThatItWraps() {
    float[] flat = new float[8];
    Parameter array = Parameter.of("w", flat, 0, new float[4], 0, 4);
    FloatBuffer gradient = FloatBuffer.allocate(4);
    refused(
        () -> optimizer(array, Parameter.of("v", FloatBuffer.wrap(flat).slice(3, 4), gradient)),
        "share memory");
    Parameter beside = Parameter.of("v", FloatBuffer.wrap(flat).slice(4, 4), gradient);
    assertThat(optimizer(array, beside).step().applied()).isTrue();
  }

  @Tag("slow")
  @Test
  void aSegmentThatIsConfinedOrClosedNeverLeavesAStepHalfDone() throws Exception {
    int jdk = Runtime.version().feature();
    assumeTrue(jdk == 17 || jdk >= 21, "the API of segments was in flux");
    String flag = jdk == 17 ? "--add-modules=jdk.incubator.foreign" : "-Dnothing=added";
    ChildJvm run =
        ChildJvm.run(
            directory,
            SegmentRun.class,
            flag,
            "-XX:ActiveProcessorCount=4",
            "-Dcheckpoint=" + directory.resolve("run"));
    assertThat(run.out()).as("%s", run.err()).containsExactly("confined", "closed");
  }

  private static Optimizer optimizer(Parameter... parameters) {
    return Optimizer.builder(Sgd.defaults()).learningRate(1).add(parameters).build();
  }

  private static void refused(ThrowingCallable call, String phrase) {
    assertThatIllegalArgumentException().isThrownBy(call).withMessageContainingAll("\"w\"", phrase);
  }
}
