package dev.lanestep.spark;

import java.io.IOException;
import java.io.ObjectOutputStream;
import java.io.ObjectStreamClass;
import java.io.OutputStream;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.CheckedOutputStream;
import org.apache.spark.SparkEnv;
import org.jspecify.annotations.Nullable;
import scala.reflect.ClassTag;

/**
 * Hashes examples by their serialized form, less what may differ between equal ones. Their own
 * {@code hashCode} would not do: that of an array, or of a record with one, is an address.
 */
final class ExampleHasher extends ObjectOutputStream {
  /** Every row refers to one, which is large and has fields that are filled in lazily. */
  private static final String SCHEMA = "org.apache.spark.sql.types.StructType";

  // Two polynomials give 64 bits, and the processor has instructions for both.
  private final CRC32 high;
  private final CRC32C low;

  private final Map<Object, Object> values = new HashMap<>();

  ExampleHasher() throws IOException {
    this(new CRC32(), new CRC32C());
  }

  private ExampleHasher(CRC32 high, CRC32C low) throws IOException {
    super(
        new CheckedOutputStream(
            new CheckedOutputStream(OutputStream.nullOutputStream(), high), low));
    this.high = high;
    this.low = low;
    enableReplaceObject(true);
  }

  long hash(Object example) throws IOException {
    reset();
    flush();
    values.clear();
    high.reset();
    low.reset();
    writeObject(example);
    flush();
    return high.getValue() << Integer.SIZE | low.getValue();
  }

  /** The name alone, so that a class may gain a method between a checkpoint and its resumption. */
  @Override
  protected void writeClassDescriptor(ObjectStreamClass type) throws IOException {
    writeUTF(type.getName());
  }

  @Override
  protected @Nullable Object replaceObject(Object part) {
    if (part instanceof String || part instanceof Number || part instanceof Boolean) {
      // Whether equal values are one object or two is an accident, but would show in the stream.
      return values.computeIfAbsent(part, first -> first);
    }
    if (part.getClass().getName().equals(SCHEMA)) {
      return null;
    }
    return part instanceof Serializable ? part : serializedBySpark(part);
  }

  /** Succeeds if Spark is set to use Kryo, and otherwise throws an error that names the class. */
  private static byte[] serializedBySpark(Object part) {
    ByteBuffer buffer = SparkEnv.get().serializer().newInstance().serialize(part, ClassTag.Any());
    byte[] bytes = new byte[buffer.remaining()];
    buffer.get(bytes);
    return bytes;
  }
}
