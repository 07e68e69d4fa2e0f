package dev.lanestep.spark;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import org.apache.spark.SparkEnv;
import scala.reflect.ClassTag;

/** Serializes the user's functions as Spark does its own: with Java, whatever the data uses. */
final class Closures {
  private Closures() {}

  /** Refuses a function that cannot be sent to an executor, calling it {@code what}. */
  static byte[] serialize(Object function, String what) {
    return serialize(function, what, part -> {});
  }

  /** Also shows each object that the function refers to. */
  static byte[] serialize(Object function, String what, Consumer<Object> inspector) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream out =
        new ObjectOutputStream(bytes) {
          {
            enableReplaceObject(true);
          }

          @Override
          protected Object replaceObject(Object part) {
            inspector.accept(part);
            return part;
          }
        }) {
      out.writeObject(function);
    } catch (IOException e) {
      throw new IllegalArgumentException(what + " must be serializable to run on Spark: " + e, e);
    }
    return bytes.toByteArray();
  }

  /** A copy of a task's function. Spark collects only from accumulators that the driver sent. */
  @SuppressWarnings("unchecked") // A copy has the type of its original.
  static <T> T uncounted(T function) {
    return (T) deserialize(serialize(function, "the gradient function"), Object.class);
  }

  /** Uses the task's class loader, which alone knows the application's jars. */
  static <T> T deserialize(byte[] bytes, Class<T> type) {
    ClassLoader loader = Thread.currentThread().getContextClassLoader();
    return SparkEnv.get()
        .closureSerializer()
        .newInstance()
        .deserialize(ByteBuffer.wrap(bytes), loader, ClassTag.<T>apply(type));
  }
}
