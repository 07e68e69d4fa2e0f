package dev.lanestep.djl;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import dev.lanestep.Sgd;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A table in a file that is mapped read-only, where any write would crash the JVM. */
final class ReadOnlyMemoryTest extends WithTrainers {
  private static Optimizer.Builder sgd(List<Parameter> all) {
    return Optimizer.builder(Sgd.defaults()).learningRate(1).averageWeights(0.5).add(all);
  }

  private NDArray mappedTable(Bare bare, float value, boolean transposed) throws IOException {
    ByteBuffer bytes = ByteBuffer.allocate(4 * Float.BYTES).order(ByteOrder.nativeOrder());
    bytes.asFloatBuffer().put(new float[] {value, value, value, value});
    Path path = Files.write(folder.resolve("table" + value), bytes.array());
    try (FileChannel channel = FileChannel.open(path)) {
      ByteBuffer mapped = channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size());
      NDArray table = bare.manager.create(mapped, new Shape(2, 2), DataType.FLOAT32);
      return transposed ? table.transpose().stopGradient() : table;
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void isNeverWritten(boolean transposed) throws IOException {
    try (Bare bare = new Bare();
        Bare other = new Bare()) {
      NDArray table = mappedTable(bare, 3, transposed);
      NDArray weight = bare.manager.zeros(new Shape(1));
      bare.start(ReadOnlyMemoryTest::sgd, table, weight);
      bare.block.getParameters().valueAt(0).freeze(true);
      bare.step(() -> table.mul(weight));
      bare.trainer.useAveragedWeights().close();
      bare.trainer.save(file());
      bare.trainer.load(file());
      WithArrays.assertValues(weight, -12);
      WithArrays.assertValues(table, 3, 3, 3, 3);

      // A table that has to change moves to memory of its own.
      bare.block.freezeParameters(false);
      bare.step(() -> table);
      bare.step(() -> table);
      WithArrays.assertValues(table, 1, 1, 1, 1);
      NDArray loaded = mappedTable(other, 5, transposed);
      other.start(ReadOnlyMemoryTest::sgd, loaded, other.manager.zeros(new Shape(1)));
      other.trainer.load(file());
      WithArrays.assertValues(loaded, 3, 3, 3, 3);
    }
  }
}
