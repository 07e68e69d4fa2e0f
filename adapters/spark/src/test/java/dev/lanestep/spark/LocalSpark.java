package dev.lanestep.spark;

import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;

/** The context that the tests share, as a JVM can have only one. */
final class LocalSpark {
  private static JavaSparkContext shared;

  private LocalSpark() {}

  /** On loopback, and without the web UI. */
  static SparkConf conf(String master) {
    return new SparkConf()
        .setMaster(master)
        .setAppName("Lanestep")
        .set("spark.driver.host", "127.0.0.1")
        .set("spark.driver.bindAddress", "127.0.0.1")
        .set("spark.ui.enabled", "false");
  }

  /** All cores, with two tries for each task. */
  static JavaSparkContext spark() {
    if (shared == null) {
      shared = new JavaSparkContext(conf("local[*,2]"));
    }
    return shared;
  }

  /** Makes way for another context. */
  static void stop() {
    if (shared != null) {
      shared.stop();
      shared = null;
    }
  }
}
