package dev.lanestep.spark;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.nio.ByteBuffer;
import org.apache.spark.SparkEnv;
import scala.reflect.ClassTag;

/** Serializes the user's functions as Spark does its own: with Java, whatever the data uses. */
final class Closures {
  private Closures() {}

  /** Refuses a function that cannot be sent to an executor, calling it {@code what}. */
  static byte[] serialize(Object function, String what) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
      out.writeObject(function);
    } catch (IOException e) {
      throw new IllegalArgumentException(what + " must be serializable to run on Spark: " + e, e);
    }
    return bytes.toByteArray();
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
