package dev.lanestep.spark;

import org.apache.spark.SparkContext;
import scala.util.Properties;

/** Refuses a Spark that would otherwise fail in the middle of a job, with a linkage error. */
final class Versions {
  private Versions() {}

  static void check(SparkContext context) {
    check(context.version(), Properties.versionNumberString());
  }

  static void check(String spark, String scala) {
    if (!spark.startsWith("4.") || !scala.startsWith("2.13.")) {
      throw new IllegalStateException(
          "Lanestep supports Spark 4.x with Scala 2.13, but this is Spark %s with Scala %s"
              .formatted(spark, scala));
    }
  }
}
