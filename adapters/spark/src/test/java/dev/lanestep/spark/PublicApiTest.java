package dev.lanestep.spark;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.regex.Pattern;
import java.util.spi.ToolProvider;
import org.junit.jupiter.api.Test;

/** What Scala marks as private to Spark is public to Java, so the compiler does not refuse it. */
class PublicApiTest {
  /** Add only what Spark's API documentation lists. */
  private static final String DOCUMENTED =
      """
      Dependency NarrowDependency OneToOneDependency Partition Partitioner SimpleFutureAction
      SparkContext SparkEnv SparkFiles TaskContext TaskKilledException
      api.java.JavaPairRDD api.java.JavaRDD api.java.JavaSparkContext
      api.java.function.PairFlatMapFunction broadcast.Broadcast rdd.RDD
      serializer.Serializer serializer.SerializerInstance storage.StorageLevel
      util.AccumulatorV2 util.CollectionAccumulator
      """;

  @Test
  void theAdapterUsesOnlyDocumentedClasses() throws URISyntaxException {
    Path classes =
        Path.of(SparkSum.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    StringWriter report = new StringWriter();
    PrintWriter out = new PrintWriter(report);
    ToolProvider.findFirst("jdeps").orElseThrow().run(out, out, "-v", classes.toString());
    assertThat(
            Pattern.compile("-> org\\.apache\\.spark\\.(\\S+)")
                .matcher(report.toString())
                .results()
                .map(match -> match.group(1)))
        .contains("SparkContext")
        .isSubsetOf(DOCUMENTED.split("\\s+"));
  }
}
