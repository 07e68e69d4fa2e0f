package dev.lanestep.spark;

import static dev.lanestep.spark.LocalSpark.spark;
import static dev.lanestep.spark.Squares.sgd;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.lanestep.minimize.Sampling;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Path;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.SequenceFile.Writer;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Hadoop's readers refill one record, so that whatever keeps it ends up holding the last. */
class InputTest {
  @TempDir Path directory;

  @SuppressWarnings("ArrayRecordComponent") // Holding the reader's array is its purpose.
  private record Wrapped(byte[] bytes) implements Serializable {}

  /** The bytes 1 to 100. */
  private JavaPairRDD<IntWritable, BytesWritable> records(JavaSparkContext spark)
      throws IOException {
    String file = directory.resolve("bytes").toUri().toString();
    try (Writer writer =
        SequenceFile.createWriter(
            new Configuration(),
            Writer.file(new org.apache.hadoop.fs.Path(file)),
            Writer.keyClass(IntWritable.class),
            Writer.valueClass(BytesWritable.class))) {
      for (byte i = 1; i <= 100; i++) {
        writer.append(new IntWritable(i), new BytesWritable(new byte[] {i}));
      }
    }
    return spark.sequenceFile(file, IntWritable.class, BytesWritable.class, 1);
  }

  private static double mean(JavaRDD<Wrapped> examples) {
    try (SparkSum sum = SparkSum.of(examples, (e, x, g) -> g[0] += x[0] - e.bytes[0])) {
      return SparkMinimizer.of(sgd(1))
          .minimize(sum, Sampling.fullBatch(), new double[1])
          .point()[0];
    }
  }

  @Test
  void aBufferInsideNewObjectsIsRefusedAndTheRemedyWorks() throws IOException {
    JavaRDD<BytesWritable> values = records(spark()).values();
    assertThatThrownBy(() -> mean(values.map(value -> new Wrapped(value.getBytes()))))
        .hasMessageContainingAll("reuses one object or buffer", "copyBytes()");
    assertThat(mean(values.map(value -> new Wrapped(value.copyBytes()))))
        .isCloseTo(50.5, within(1e-12));
  }

  @Test
  void rawPairsAreRefusedUnderKryo() throws IOException {
    LocalSpark.stop();
    try (JavaSparkContext kryo =
        new JavaSparkContext(
            LocalSpark.conf("local")
                .set("spark.serializer", "org.apache.spark.serializer.KryoSerializer"))) {
      JavaRDD<?> pairs = records(kryo).map(pair -> pair);
      assertThatThrownBy(() -> SparkSum.of(pairs, (pair, x, sum) -> {}))
          .hasMessageContaining("reuses one object or buffer");
    }
  }

  @Test
  void buffersThatTakeTurnsAreRefused() {
    byte[][] buffers = new byte[2][1];
    JavaRDD<Wrapped> refilled =
        spark()
            .parallelize(List.of(1, 2, 3), 1)
            .map(
                i -> {
                  buffers[i % 2][0] = i.byteValue();
                  return new Wrapped(buffers[i % 2]);
                });
    assertThatThrownBy(() -> mean(refilled)).hasMessageContaining("reuses one object or buffer");
  }

  @Test
  void examplesMayShareWhatDoesNotChange() {
    byte[] shared = {7};
    assertThat(mean(spark().parallelize(List.of(1, 2), 1).map(i -> new Wrapped(shared))))
        .isEqualTo(7);
  }
}
